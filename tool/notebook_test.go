//go:build unix

package tool_test

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"
)

func TestANotebookIsReadAndEditedWithoutItsBase64(t *testing.T) {
	plot := base64.StdEncoding.EncodeToString([]byte(strings.Repeat("pixels of a plot ", 3000)))
	var wrapped []string
	for rest := plot; len(rest) >= 76; rest = rest[76:] {
		wrapped = append(wrapped, rest[:76]+"\n")
	}
	gene := strings.Repeat("ACGT", 60)
	notebook := object{"cells": []object{{
		"outputs": []object{{"image/png": plot}, {"image/jpeg": append(wrapped, "QQ==")}, {"image/gif": strings.Join(wrapped[:9], "")},
			{"text/html": `<img src="data:image/png;base64,` + plot + `">`}},
		"source": []string{"gene = '" + gene + "'\n", `plot("sales")`},
	}}}
	indented, err := json.MarshalIndent(notebook, "", " ")
	noError(t, err)
	f := newFolder(t, "a.ipynb", string(indented))
	const source = `plot(\"sales\")`

	text := f.call("read", object{"path": "a.ipynb"}).Text
	mentions(t, text, `"image/png": "[base64 left out]"`, source, gene)
	mistake := f.failure("edit", edits("a.ipynb", `"image/png": "`+plot[:30]+"!", "x"))
	for _, shown := range []string{text, mistake.Error(), f.call("grep", object{"pattern": "png"}).Text} {
		equal(t, strings.Contains(shown, plot[:40]), false)
	}

	failsWith(t, f.failure("edit", edits("a.ipynb", source, `plot("costs")`)), "valid JSON")
	failsWith(t, f.failure("edit", edits("a.ipynb", `"[base64 left out]"`, `""`)), "hidden value")
	failsWith(t, f.failure("write", object{"path": "a.ipynb", "content": text, "overwrite": true}), "would destroy")
	f.call("edit", edits("a.ipynb", source, `plot(\"costs\")`))
	equal(t, f.get("a.ipynb") == strings.Replace(string(indented), "sales", "costs", 1), true)

	f.put("one line.ipynb", `{"outputs":[{"image/png":"`+plot+`"}],"source":["x = 1"]}`)
	equal(t, f.call("read", object{"path": "one line.ipynb"}).Text, `{"outputs":[{"image/png":"[base64 left out]"}],"source":["x = 1"]}`)
}
