package ngram

// For the tests outside the package, which need the recipes above it.
var IsWord, IsSpace = isWord, isSpace

func Clean(o Options, text string) string { return string(o.clean(nil, []byte(text))) }
