// Package layers holds the test that keeps the module's folders in their layers. It has no code of its own.
package layers
