package portable

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/internal/text/schema"
)

// Mend returns a schema that [schema.Parse] takes, for the arguments of another program's
// tool. That is the given one if it will do, and otherwise what [Schema] makes of it, which
// leaves the rest of the checking to that program. An error says why there is none.
func Mend(text []byte) (json.RawMessage, error) {
	if len(text) > schema.MaxBytes {
		return nil, schema.ErrTooLarge
	}
	if parsed, err := schema.Parse(text); err == nil && parsed.Object {
		return text, nil
	}
	root := newObject()
	copyType(root, gjson.GetBytes(text, "type"))
	if root.has("type") && !slices.Contains(elements(root.get("type")), `"object"`) {
		return nil, errors.New("its arguments are not an object")
	}
	mended := Schema(text)
	if _, err := schema.Parse(mended); err != nil {
		return nil, err
	}
	return mended, nil
}
