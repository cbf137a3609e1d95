package plan

const (
	// PageClasses divides the number of classes.
	PageClasses = 16
	// MaxClasses is what one byte can tell apart.
	MaxClasses = 256
	// Octet is the number of splits that one byte answers.
	Octet = 8
)

// A row's class is one of these, or FirstCode plus its category's code.
const (
	MissingClass = iota
	OtherClass
	FirstCode
)

// Sets makes the masks of a feature's categorical splits, by looking each row's class up in tables.
type Sets struct {
	Feature, Classes int
	// Tables has a byte for each class of each octet of splits. Bit k is 1 if the octet's split k goes right.
	Tables []byte
	// Into is the first of one mask for each split of each octet.
	Into Ref
}

// FitsSets reports whether a split's sorted codes are low enough to be classes.
func FitsSets(codes []int32) bool {
	return len(codes) == 0 || codes[len(codes)-1] < MaxClasses-FirstCode
}

// addSets sets the refs of some splits on one feature.
func (p *Plan) addSets(splits []split, members []int, refs []Ref) {
	s := Sets{Feature: int(splits[members[0]].feature), Classes: PageClasses, Into: refTo(p.Masks)}
	for _, i := range members {
		if codes := splits[i].codes; len(codes) > 0 {
			s.Classes = max(s.Classes, (int(codes[len(codes)-1])+FirstCode)/PageClasses*PageClasses+PageClasses)
		}
	}
	octets := (len(members) + Octet - 1) / Octet
	s.Tables = make([]byte, octets*s.Classes)
	for k, i := range members {
		table, bit := s.Tables[k/Octet*s.Classes:], byte(1)<<(k%Octet)
		for _, code := range splits[i].codes {
			table[FirstCode+code] |= bit
		}
		if splits[i].missingLeft {
			table[MissingClass] |= bit
		}
		refs[i] = s.Into + refTo(k)
	}
	for i, left := range s.Tables {
		s.Tables[i] = ^left
	}
	p.Sets, p.Masks = append(p.Sets, s), p.Masks+octets*Octet
}
