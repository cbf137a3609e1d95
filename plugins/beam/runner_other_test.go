//go:build !linux

package windrowbeam

import "errors"

func isolate() error { return errors.New("only Linux has network namespaces") }
