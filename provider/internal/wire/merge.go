package wire

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/internal/text/jsonx"
)

// Merge lays the JSON object over on top of the compact object base. Objects that both
// have are merged in turn, and a null in over removes the member.
func Merge(base, over []byte) ([]byte, error) {
	var extra map[string]jsontext.Value
	if err := jsonx.Unmarshal(over, &extra); err != nil {
		return nil, err
	}
	var members []string
	for name, value := range gjson.ParseBytes(base).ForEach {
		other, replaced := extra[name.Str]
		if !replaced {
			members = append(members, name.Raw+":"+value.Raw)
		} else if value.IsObject() && other.Kind() == '{' {
			extra[name.Str], _ = Merge([]byte(value.Raw), other) // other has been decoded once already
		}
	}
	for _, name := range slices.Sorted(maps.Keys(extra)) {
		if extra[name].Kind() != 'n' {
			members = append(members, string(jsonx.AppendString(nil, name))+":"+string(extra[name]))
		}
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}
