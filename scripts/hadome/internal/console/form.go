package console

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/hadome/hadome/internal/feature"
	"github.com/hadome/hadome/internal/policy"
)

// form is a feature's input as fields to fill in: those of its sample, and then
// any other that takes text.
type form struct {
	Feature string
	Fields  []field
}

type field struct {
	Name, Value string
	// Bound is zero for a number or a choice.
	feature.Bound
	Number bool
}

func formOf(f policy.Feature) form {
	text := f.Declared.Sample
	var sample map[string]json.RawMessage
	_ = json.Unmarshal([]byte(text), &sample) // the feature read it when it was declared

	names := slices.SortedFunc(maps.Keys(sample), func(a, b string) int {
		return cmp.Or(cmp.Compare(strings.Index(text, `"`+a+`":`), strings.Index(text, `"`+b+`":`)), cmp.Compare(a, b))
	})
	for _, name := range slices.Sorted(maps.Keys(f.Bounds)) {
		if sample[name] == nil {
			names = append(names, name)
		}
	}

	made := form{Feature: f.Declared.Name}
	for _, name := range names {
		fd := field{Name: name, Bound: f.Bounds[name]}
		var items []string
		switch raw := sample[name]; {
		case raw == nil, json.Unmarshal(raw, &fd.Value) == nil:
		case json.Unmarshal(raw, &items) == nil:
			fd.Value = strings.Join(items, "\n")
		default:
			fd.Value, fd.Number = string(raw), true
		}
		made.Fields = append(made.Fields, fd)
	}
	return made
}

// input is the filled form as JSON, without its empty fields. Whether the
// feature takes it is for the function to say.
func (f form) input(filled url.Values) (string, error) {
	input := map[string]any{}
	for _, fd := range f.Fields {
		value := strings.ReplaceAll(filled.Get("in."+fd.Name), "\r\n", "\n")
		switch n, err := strconv.Atoi(value); {
		case value == "":
		case fd.MaxItems > 0:
			input[fd.Name] = strings.FieldsFunc(value, func(r rune) bool { return r == '\n' })
		case fd.Number && err == nil:
			input[fd.Name] = n
		default:
			input[fd.Name] = value
		}
	}
	// As an app would send it: escaped, markup would grow sixfold towards the body's limit.
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(input)
	return b.String(), err
}
