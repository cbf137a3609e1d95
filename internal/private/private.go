// Package private lets a public type offer methods or values to this module alone, so that a release does not freeze them.
//
// The type embeds a [Holder] under an unexported alias, and [Of] returns what that holds. Other modules cannot import
// this package, and so have no way in. Unlike a type assertion, the compiler checks each use.
package private

// Holder has no exported field or method for an embedding type to gain.
type Holder[T any] struct{ value T }

// Hold returns the holder of a value.
func Hold[T any](value T) Holder[T] { return Holder[T]{value} }

func (h *Holder[T]) held() *T { return &h.value } //nolint:unused // called through a generic interface

// Of returns the value in the [Holder] that owner embeds.
func Of[T any](owner interface{ held() *T }) T { return *owner.held() }

// Set replaces that value.
func Set[T any](owner interface{ held() *T }, value T) { *owner.held() = value }
