// Package expression evaluates the expressions of a job, a column at a time. docs/expressions.md describes the language.
//
//	program, err := expression.Compile("amount / limit > 0.8", schema, expression.Options{})
//	evaluator := program.NewEvaluator() // one for each worker
//	column, err := evaluator.Eval(record.Columns(), rows, allocator)
//
// # Compiling
//
// The parser is expr-lang/expr's. Its checker and machine are not used, as they know neither nulls nor columns. One walk
// over the syntax tree checks types against the schema and lists nodes in the order in which they run. A node whose
// arguments are constants runs there and then, so a misspelt date or time zone is an error of the plan.
//
// # Evaluating
//
// An evaluator has a step for each node, which owns the vector that it writes. A batch goes through the steps in blocks
// that fit the processor's cache. Numbers and text are read where they lie in the record, and once the vectors have
// grown, only the result is allocated, in the memory of the last one if that has been released.
//
// Both sides of a condition are computed and then merged. So that the side a row did not take has no effect, each node
// knows its branch: cheap steps consult it only when a value fails, and costly ones skip the rows outside it. A value
// that fails becomes null, and is counted against the column that it came from.
//
// A predicate, as in any(tags, # == "x"), runs in a scope whose rows are the items of all the block's lists.
package expression
