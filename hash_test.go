package astralis

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/astralis-go/astralis/model"
)

// A field that is added to a request, and not to its hash, would let a changed request pass for the old one.
func TestHashCoversEveryFieldOfARequest(t *testing.T) {
	type parts struct {
		System  string
		Tool    model.Tool
		Message model.Message
		Block   model.Block
		Options model.Options
		Info    struct {
			Name, API      string
			SamplingParams json.RawMessage
		}
	}
	var p parts
	hash := func() string {
		var c Conversation
		c.setHead(p.System, []model.Tool{p.Tool})
		m := p.Message
		m.Content = append(m.Content, p.Block)
		c.add(entry{Message: m}, 0)
		return c.hash(model.Info{Name: p.Info.Name, API: p.Info.API, SamplingParams: p.Info.SamplingParams}, p.Options)
	}
	seen := map[string]string{hash(): "nothing"}
	var vary func(path string, v reflect.Value)
	vary = func(path string, v reflect.Value) {
		switch path {
		case "request.Block.Pages", "request.Block.Blob", "request.Block.Size":
			return // these follow from Data, which a request always has
		case "request.Options.Dimensions":
			p.Options.Embed = true // no other request has any
			defer func() { p.Options.Embed = false }()
		}
		switch v.Interface().(type) {
		case bool:
			v.SetBool(true)
		case int:
			v.SetInt(1)
		case *float64:
			v.Set(reflect.ValueOf(new(0.0)))
		case []byte, json.RawMessage:
			v.SetBytes([]byte("1"))
		case model.Content:
			v.Set(reflect.ValueOf(model.Content{{}}))
		default:
			if v.Kind() == reflect.Struct {
				for field, value := range v.Fields() {
					vary(path+"."+field.Name, value)
				}
				return
			}
			v.SetString("1")
		}
		if other, ok := seen[hash()]; ok {
			t.Errorf("setting %s gives the hash of setting %s", path, other)
		}
		seen[hash()] = path
		v.SetZero()
	}
	vary("request", reflect.ValueOf(&p).Elem())
}
