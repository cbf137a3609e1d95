//go:build linux

package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAReplyCountsOnlyIfItIsWholeAndRight(t *testing.T) {
	const right = "HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\n{\"p\":0.5}"
	for end := range len(right) + 1 {
		whole, err := checkReply([]byte(right[:end]), []byte(`"p":`), 0.5)
		assert.NoError(t, err)
		assert.Equal(t, end == len(right), whole)
	}
	for old, wrong := range map[string]string{"200": "429", "0.5": "0.6", `"p"`: `"q"`, ":0.5": ":NaN", "content-length": "other"} {
		_, err := checkReply([]byte(strings.Replace(right, old, wrong, 1)), []byte(`"p":`), 0.5)
		assert.Error(t, err, wrong)
	}
}
