//! A counting sort.

/// Where each of `count` buckets starts, with the end of the last, and their items, last first.
/// `for_each` is called twice, and must give the same items and buckets each time.
pub fn sort_into_buckets(
    count: usize,
    for_each: impl Fn(&mut dyn FnMut(u32, usize)),
) -> (Vec<u32>, Vec<u32>) {
    let (mut starts, mut total) = (vec![0; count + 1], 0);
    for_each(&mut |_, bucket| starts[bucket] += 1);
    for start in &mut starts {
        total += *start;
        *start = total;
    }
    // Filling each bucket from its end leaves `starts` at the beginnings.
    let mut items = vec![0; total as usize];
    for_each(&mut |item, bucket| {
        starts[bucket] -= 1;
        items[starts[bucket] as usize] = item;
    });
    (starts, items)
}
