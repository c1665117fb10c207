/* Preloaded, it gives a program a disk with no locks, and with the faults that its variables ask for.
   TRUNCATED and FULL hold part of the name of the files that suffer. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int is_named(const char *path, const char *variable) {
    const char *part = getenv(variable);
    return part && strstr(path, part);
}

int flock(int file, int operation) {
    errno = ENOLCK;
    return -1;
}

int rename(const char *from, const char *to) {
    static int failures;
    if (is_named(to, "FULL") && failures++ < atoi(getenv("FAILURES"))) {
        errno = ENOSPC;
        return -1;
    }
    if (is_named(to, "TRUNCATED") && truncate(from, 1000)) return -1;
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
