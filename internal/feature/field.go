package feature

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Bound limits one text or list field.
type Bound struct {
	// MaxChars counts Unicode code points; for a list, of all items together.
	MaxChars int
	// MaxItems is zero for a field that is not a list.
	MaxItems int
	// Truncate cuts what is over, and says so, instead of refusing it.
	Truncate bool
}

// Bounds are a feature's bounds by field name.
type Bounds map[string]Bound

// Bounds returns the bounds that the feature declares.
func (f *Feature) Bounds() Bounds {
	bounds := Bounds{}
	for _, fd := range f.fields {
		if fd.kind == text || fd.kind == list {
			bounds[fd.name] = fd.bound
		}
	}
	return bounds
}

type kind int

const (
	text kind = iota
	list
	choice
	number
)

// field is one field of an input type.
type field struct {
	name     string
	kind     kind
	optional bool
	fallback string // the default, as JSON

	bound    Bound    // text and list
	choices  []string // choice
	min, max int      // number
}

func fieldsOf(t reflect.Type) ([]field, error) {
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("the input is %s, not a struct", t)
	}
	var fields []field
	for sf := range t.Fields() {
		fd, err := fieldOf(sf)
		if err != nil {
			return nil, fmt.Errorf("input field %s: %w", sf.Name, err)
		}
		fields = append(fields, fd)
	}
	return fields, nil
}

func fieldOf(sf reflect.StructField) (field, error) {
	var errs []error
	whole := func(tag string) int {
		n, err := strconv.Atoi(sf.Tag.Get(tag))
		if err != nil {
			errs = append(errs, fmt.Errorf("it needs a whole number in a %s tag", tag))
		}
		return n
	}

	name, options, _ := strings.Cut(sf.Tag.Get("json"), ",")
	// A plain HTTP call with only a field named data would be read as a callable one.
	if name == "" || name == requestIDField.name || name == "data" {
		return field{}, errors.New("it needs a json tag with a name other than requestId and data")
	}
	fd := field{name: name, optional: options == "omitempty", choices: strings.Fields(sf.Tag.Get("oneof"))}
	switch {
	case sf.Type.Kind() == reflect.String && len(fd.choices) > 0:
		fd.kind = choice
	case sf.Type.Kind() == reflect.String:
		fd.kind, fd.bound = text, Bound{MaxChars: whole("chars")}
	case sf.Type == reflect.TypeFor[[]string]():
		fd.kind, fd.bound = list, Bound{MaxChars: whole("chars"), MaxItems: whole("items")}
	case sf.Type.Kind() == reflect.Int:
		fd.kind, fd.min, fd.max = number, whole("min"), whole("max")
		if sf.Tag.Get("default") != "" {
			fd.fallback = strconv.Itoa(whole("default"))
		}
	default:
		return field{}, fmt.Errorf("%s cannot be bounded: use string, []string or int", sf.Type)
	}
	return fd, errors.Join(errs...)
}

// maxBytes is the longest that the field's value can be as JSON.
func (fd field) maxBytes(b Bound) int {
	const char = len(`\u001f`) // the longest encoding of one code point
	switch fd.kind {
	case text:
		return len(`""`) + b.MaxChars*char
	case list:
		return len(`[]`) + b.MaxItems*len(`"",`) + b.MaxChars*char
	case choice:
		return len(encode(slices.MaxFunc(fd.choices, func(a, b string) int { return len(encode(a)) - len(encode(b)) })))
	default:
		return max(len(strconv.Itoa(fd.min)), len(strconv.Itoa(fd.max)), len(fd.fallback))
	}
}
