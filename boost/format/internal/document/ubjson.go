package document

import "fmt"

// ParseUBJSON reads one Universal Binary JSON value. Of typed containers it reads only arrays of
// numbers, which are all that XGBoost writes.
func ParseUBJSON(data []byte) (Value, error) {
	p := ubjsonParser{data: data}
	v, err := p.value(0)
	if err == nil && p.at < len(data) {
		return Value{}, p.expected("the end of the file", p.at)
	}
	return v, err
}

type ubjsonParser struct {
	data []byte
	at   int
}

// numberSize returns the bytes in a number of the given type, or 0 for any other type.
func numberSize(marker byte) int {
	switch marker {
	case 'i', 'U':
		return 1
	case 'I':
		return 2
	case 'l', 'd':
		return 4
	case 'L', 'D':
		return 8
	}
	return 0
}

func (p *ubjsonParser) expected(what string, at int) error {
	if at >= len(p.data) {
		return ErrTruncated
	}
	return fmt.Errorf("invalid UBJSON at byte %d: expected %s", at, what)
}

func (p *ubjsonParser) accept(want byte) bool {
	ok := p.at < len(p.data) && p.data[p.at] == want
	if ok {
		p.at++
	}
	return ok
}

func (p *ubjsonParser) take(kind Kind, marker byte, size int) (Value, error) {
	if size > len(p.data)-p.at {
		return Value{}, ErrTruncated
	}
	p.at += size
	return Value{kind: kind, marker: marker, raw: p.data[p.at-size : p.at]}, nil
}

func (p *ubjsonParser) value(depth int) (Value, error) {
	switch {
	case depth > MaxDepth:
		return Value{}, errTooDeep
	case p.accept('{'):
		return p.container(Object, '}', depth)
	case p.accept('['):
		if p.accept('$') {
			return p.packedArray()
		}
		return p.container(Array, ']', depth)
	case p.accept('S'):
		return p.text()
	case p.accept('Z'):
		return Value{}, nil
	case p.accept('T'):
		return Value{kind: Number, raw: []byte("true")}, nil
	case p.accept('F'):
		return Value{kind: Number, raw: []byte("false")}, nil
	}
	return p.number()
}

func (p *ubjsonParser) numberType() (byte, error) {
	if p.at >= len(p.data) || numberSize(p.data[p.at]) == 0 {
		return 0, p.expected("a known type", p.at)
	}
	p.at++
	return p.data[p.at-1], nil
}

func (p *ubjsonParser) number() (Value, error) {
	marker, err := p.numberType()
	if err != nil {
		return Value{}, err
	}
	return p.take(Number, marker, numberSize(marker))
}

// count reads the number of things that follow, each of at least the given size.
func (p *ubjsonParser) count(size int) (int, error) {
	start := p.at
	v, err := p.number()
	if err != nil {
		return 0, err
	}
	n, ok := v.Int()
	if !ok || n < 0 {
		return 0, p.expected("a count", start)
	}
	if n > int64((len(p.data)-p.at)/size) {
		return 0, ErrTruncated
	}
	return int(n), nil
}

func (p *ubjsonParser) text() (Value, error) {
	n, err := p.count(1)
	if err != nil {
		return Value{}, err
	}
	return p.take(String, 0, n)
}

func (p *ubjsonParser) packedArray() (Value, error) {
	marker, err := p.numberType()
	if err != nil {
		return Value{}, err
	}
	if !p.accept('#') {
		return Value{}, p.expected("a count", p.at)
	}
	n, err := p.count(numberSize(marker))
	if err != nil {
		return Value{}, err
	}
	return p.take(Array, marker, n*numberSize(marker))
}

func (p *ubjsonParser) container(kind Kind, closing byte, depth int) (Value, error) {
	more := func(int) bool { return !p.accept(closing) }
	if p.accept('#') {
		n, err := p.count(1)
		if err != nil {
			return Value{}, err
		}
		more = func(read int) bool { return read < n }
	}
	v := Value{kind: kind}
	for read := 0; more(read); read++ {
		if kind == Object {
			key, err := p.text()
			if err != nil {
				return Value{}, err
			}
			v.items = append(v.items, key)
		}
		item, err := p.value(depth + 1)
		if err != nil {
			return Value{}, err
		}
		v.items = append(v.items, item)
	}
	return v, nil
}
