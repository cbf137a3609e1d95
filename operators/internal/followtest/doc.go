// Package followtest holds the tests of score nodes whose models change while they run. It has no code of its own.
package followtest
