package gemini

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPropertiesAreAskedForInTheOrderOfTheirDeclaration(t *testing.T) {
	const object = `"required":["word","level"],"properties":{"word":{},"level":{}}`
	got, err := json.Marshal(inOrder([]byte(`{"properties":{"words":{"items":{` + object + `}}}}`)))
	require.NoError(t, err)
	assert.JSONEq(t, `{"properties":{"words":{"items":{`+object+`,"propertyOrdering":["word","level"]}}}}`, string(got))
}
