// Package steps plans the growing of trees on a device. It makes no driver call: it lays out the
// device's memory, writes the message that tells the kernels of each step what to do, and reads
// their results.
//
// The rows' codes stay on the device for a whole fit. A tree begins with its gradients going over,
// and ends with the leaf of each row coming back. Between those, a step searches some pairs of
// siblings, usually a whole level, in five launches and one round trip:
//
//  1. divide_rows moves each parent's rows to its children. A node's rows are a span of one of two
//     lists, which take turns by depth, so nothing is copied back.
//  2. clear_histograms, and then
//  3. fill_histograms add up the child with fewer rows, in shared memory. Only the device knows yet
//     which child that is, so a job has two parts, smaller and larger, apart from its two sides.
//  4. search_features takes the larger child from the parent, and finds each feature's best split.
//  5. choose_splits picks among the features.
//
// Only rows in the sample, and only parents whose children are searched, are ever divided. The leaves
// are found by walking the finished tree.
package steps
