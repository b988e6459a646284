package gemini

import "encoding/json"

// inOrder is schema with each object's required list as its propertyOrdering. The
// SDK sorts the properties by name, and a model writes them in the order in which
// it is shown them: it would give a word's level before choosing the word.
func inOrder(schema json.RawMessage) any {
	var root map[string]any
	if json.Unmarshal(schema, &root) != nil {
		return schema // the SDK will say what is wrong with it
	}
	order(root)
	return root
}

func order(node any) {
	schema, _ := node.(map[string]any)
	if items, ok := schema["items"]; ok {
		order(items)
	}
	properties, _ := schema["properties"].(map[string]any)
	for _, property := range properties {
		order(property)
	}
	if required, _ := schema["required"].([]any); len(required) > 1 && len(required) == len(properties) {
		schema["propertyOrdering"] = required
	}
}
