package survey

import (
	"regexp"
	"strings"
)

var (
	wordStart = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
	notInWord = regexp.MustCompile(`[^\pL\pN]+`)

	// An id names a thing, so it is never an amount.
	idName = regexp.MustCompile(`(^| )(id|uid|uuid|guid)$|^id `)
	// So does a code, though by itself a word like "key" proves less.
	codeName = regexp.MustCompile(`(^| )(zip|zipcode|postcode|postal|code|sku|mcc)$`)
	// These are ids only if no value repeats.
	serialName = regexp.MustCompile(`(^| )(key|offset|no|nr|number|phone|serial)$|^(index|idx|row|row ?num|record|instant|seq|sequence|unnamed \d+|index level \d+|)$`)
	timeName   = regexp.MustCompile(`time|date|stamp|epoch|(^| )(ts|dt|at|on|day|dob|when|created|updated|modified)( |$)`)
)

// words spells userID, user-id and USER_ID alike, as "user id".
func words(name string) string {
	return strings.ToLower(strings.TrimSpace(notInWord.ReplaceAllString(wordStart.ReplaceAllString(name, "$1 $2"), " ")))
}
