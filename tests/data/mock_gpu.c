/* Both libcuda.so.1 and libnccl.so.2, for a process that sees one GPU, whose UUID is the variable UUID.
   Asking for memory fails with STATUS. Without that it hangs, and NCCL reports a lost peer. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SUCCEEDS(name) int name() { return 0; }
#define GIVES(name, type, value) int name(type *result) { *result = value; return 0; }

SUCCEEDS(cuInit)
SUCCEEDS(cuCtxSetCurrent)
SUCCEEDS(cuDevicePrimaryCtxRelease_v2)
SUCCEEDS(cuStreamSynchronize)
SUCCEEDS(cuStreamDestroy_v2)
SUCCEEDS(ncclGetUniqueId)
SUCCEEDS(ncclCommAbort)
SUCCEEDS(ncclGroupStart)
SUCCEEDS(ncclGroupEnd)
SUCCEEDS(ncclSend)
SUCCEEDS(ncclRecv)
SUCCEEDS(ncclAllReduce)
GIVES(cuDriverGetVersion, int, 13000)
GIVES(cuDeviceGetCount, int, 1)
GIVES(cuDeviceGet, int, 0)
GIVES(cuDeviceGetAttribute, int, 100000)
GIVES(cuDevicePrimaryCtxRetain, long, 1)
GIVES(cuStreamCreateWithPriority, long, 1)
GIVES(ncclGetVersion, int, 22700)
GIVES(ncclCommInitRank, long, 1)

int cuDeviceGetName(char *name) { return !strcpy(name, "mock GPU"); }
int cuDeviceGetUuid(char *uuid) { return !strncpy(uuid, getenv("UUID"), 16); }
const char *ncclGetErrorString() { return "the peer has gone"; }

int ncclCommGetAsyncError(long communicator, int *status) {
    *status = getenv("STATUS") ? 0 : 6;
    return 0;
}

int cuMemAlloc_v2() {
    while (!getenv("STATUS")) pause();
    return atoi(getenv("STATUS"));
}
