package callable

import (
	"bytes"
	"encoding/json"
	"regexp"
)

var (
	wrapperType = regexp.MustCompile(`^type\.googleapis\.com/google\.protobuf\.U?Int64Value$`)
	integer     = regexp.MustCompile(`^-?(0|[1-9][0-9]*)$`)
)

// unwrapIntegers turns the 64-bit integers of Android and iOS, which come as
// {"@type": "…Int64Value", "value": "3"} at any depth, into plain numbers.
func unwrapIntegers(data json.RawMessage) json.RawMessage {
	if !bytes.Contains(data, []byte(`"@type"`)) {
		return data
	}
	var tree any
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	if dec.Decode(&tree) != nil {
		return data
	}
	plain, err := json.Marshal(unwrap(tree))
	if err != nil {
		return data
	}
	return plain
}

func unwrap(node any) any {
	switch node := node.(type) {
	case []any:
		for i, item := range node {
			node[i] = unwrap(item)
		}
	case map[string]any:
		typ, _ := node["@type"].(string)
		if value, _ := node["value"].(string); wrapperType.MatchString(typ) && integer.MatchString(value) {
			return json.Number(value)
		}
		for key, member := range node {
			node[key] = unwrap(member)
		}
	}
	return node
}
