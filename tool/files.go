package tool

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/astralis-go/astralis/internal/text/redact"
)

// fileTool makes a tool that works at the place which its path rule admitted.
func fileTool[In any](name, description string, run func(context.Context, place, In) (Result, error)) Tool {
	t := typed(name, description, placed(name, run))
	t.kind = KindOf(name)
	t.ReadOnly = t.kind != KindEdit
	t.Repeatable = t.kind != KindEdit // a second edit would not find its text, and a second write would find a file
	return t
}

// placed adapts a function that works at a place. Its errors then name the verb and the path.
func placed[In, Out any](verb string, run func(context.Context, place, In) (Out, error)) func(context.Context, Call, In) (Out, error) {
	return func(ctx context.Context, call Call, in In) (out Out, err error) {
		if call.place.rule == nil {
			return out, errors.New("a file tool runs only from a Set, whose PathRule says where it works")
		}
		call.place.secrets = call.Secrets
		call.place.hidden = redact.FromContext(ctx, call.Secrets)
		call.place.maxBytes = call.MaxBytes
		err = ctx.Err()
		if err == nil {
			out, err = run(ctx, call.place, in)
		}
		if err != nil {
			return out, call.place.failure(verb, err)
		}
		return out, nil
	}
}

// displayName quotes a name that could pass for several lines, or is not text.
func displayName(name string) string {
	if !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}

// runeStart moves an offset back to the start of the character that it is in.
func runeStart[Text string | []byte](text Text, offset int) int {
	for i := offset; i > offset-utf8.UTFMax && i >= 0 && i < len(text); i-- {
		if utf8.RuneStart(text[i]) {
			return i
		}
	}
	return offset
}
