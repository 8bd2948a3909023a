//! Union-find forests in which each node holds its parent, and a root holds itself.

/// A forest of lone nodes.
pub(crate) fn lone_nodes(count: usize) -> Vec<u32> {
    (0..count as u32).collect()
}

/// The root of a node's set. The way there is halved for the next search.
#[inline(always)]
pub(crate) fn find(forest: &mut [u32], mut node: u32) -> u32 {
    while forest[node as usize] != node {
        forest[node as usize] = forest[forest[node as usize] as usize];
        node = forest[node as usize];
    }
    node
}

/// Joins the sets of two nodes under the earlier root. Returns that root and the other.
#[inline(always)]
pub(crate) fn join(forest: &mut [u32], a: u32, b: u32) -> [u32; 2] {
    let roots = [find(forest, a), find(forest, b)];
    let [kept, absorbed] = [roots[0].min(roots[1]), roots[0].max(roots[1])];
    forest[absorbed as usize] = kept;
    [kept, absorbed]
}
