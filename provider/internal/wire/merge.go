package wire

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/astralis-go/astralis/internal/text/jsonx"
	"github.com/astralis-go/astralis/model"
)

// Overlay lays the user's parameters, one JSON object after another, over the fields of
// a request. Objects that both have are merged in turn, a null removes a member, and any
// other value replaces ours. So that what a step has asked for stands, their tools are added
// to the step's, and their limit on the reply holds only if it is the lower.
func Overlay(fields []byte, layers ...json.RawMessage) (merged []byte, err error) {
	merged = fields
	for _, layer := range layers {
		if len(layer) == 0 {
			continue
		}
		if merged, err = merge(merged, layer); err != nil {
			return nil, &model.Error{Message: "the provider's options must be a JSON object: " + err.Error()}
		}
	}
	return merged, nil
}

// replyLimits are the protocols' names for the most tokens that a reply may have, on which a budget rests.
var replyLimits = []string{"max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens", "maxTokens", "num_predict"}

// keepStepsOwn decides between our value of a member and the user's.
func keepStepsOwn(name string, ours, theirs gjson.Result) string {
	switch {
	case name == "tools" && ours.IsArray() && theirs.IsArray():
		var tools []string
		for _, tool := range slices.Concat(ours.Array(), theirs.Array()) {
			tools = append(tools, tool.Raw)
		}
		return "[" + strings.Join(tools, ",") + "]"
	case slices.Contains(replyLimits, name) && theirs.Type == gjson.Number && (theirs.Num <= 0 || theirs.Num > ours.Num):
		return ours.Raw
	}
	return theirs.Raw
}

// checkReplaceable refuses parameters that would take the place of the conversation, which is
// the member named list, or of the stream that an adapter reads.
func checkReplaceable(list string, layers ...json.RawMessage) error {
	for _, layer := range layers {
		for name, value := range gjson.ParseBytes(layer).ForEach {
			if name.Str == list || name.Str == "stream" && !value.Bool() {
				return &model.Error{
					Message: fmt.Sprintf("%q is for the adapter to set", name.Str),
					Fix:     `remove it from the step's ProviderOptions, or the model's "samplingParams"`,
				}
			}
		}
	}
	return nil
}

// merge lays the JSON object over on top of the compact object base.
func merge(base, over []byte) ([]byte, error) {
	var extra map[string]json.RawMessage
	if err := jsonx.Unmarshal(over, &extra); err != nil {
		return nil, err
	}
	var members []string
	for name, ours := range gjson.ParseBytes(base).ForEach {
		theirs := gjson.ParseBytes(extra[name.Str])
		switch {
		case !theirs.Exists():
			members = append(members, name.Raw+":"+ours.Raw)
		case ours.IsObject() && theirs.IsObject():
			extra[name.Str], _ = merge([]byte(ours.Raw), extra[name.Str]) // it has been decoded once already
		default:
			extra[name.Str] = json.RawMessage(keepStepsOwn(name.Str, ours, theirs))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(extra)) {
		if value := string(extra[name]); value != "null" {
			members = append(members, string(jsonx.AppendString(nil, name))+":"+value)
		}
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}
