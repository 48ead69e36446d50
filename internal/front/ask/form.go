package ask

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/astralis-go/astralis/internal/text/clip"
	"github.com/astralis-go/astralis/internal/text/sanitize"
	"github.com/astralis-go/astralis/journal"
	"github.com/astralis-go/astralis/tool/mcp"
)

// This file puts the question of an MCP server to a person: first whether to answer, and then each field.

// ServerQuestion returns what to ask first, and what a yes to it means. The server's own words are the details.
func ServerQuestion(q mcp.Question) (_ journal.Question, yes string) {
	asked := journal.Question{Question: fmt.Sprintf("The MCP server %q asks:", q.Server), Details: clip.Middle(q.Message, 4096, "it is too long")}
	switch {
	case q.URL != "":
		asked.Details += "\n" + q.URL
		return asked, "tell it that you will open that link yourself"
	case len(q.Fields) == 0:
		return asked, "agree"
	}
	var titles []string
	for _, field := range q.Fields {
		titles = append(titles, cmp.Or(field.Title, field.Name))
	}
	return asked, "fill in, for the server: " + clip.Line(strings.Join(titles, ", "), 300)
}

// FillIn accepts a question, with the value of each field. Read shows a prompt, which is
// not yet safe for a terminal, and returns what was typed. A value that does not fit is asked for again.
func FillIn(q mcp.Question, read func(prompt string) (string, error)) (mcp.Answer, error) {
	answer := mcp.Answer{Action: mcp.Accept, Values: map[string]json.RawMessage{}}
	for _, field := range q.Fields {
		for complaint := ""; ; {
			text, err := read(complaint + promptFor(field))
			if err != nil {
				return mcp.Answer{Action: mcp.Cancel}, err
			}
			value, err := field.Parse(text)
			if err != nil {
				complaint = clip.Line(strings.TrimPrefix(err.Error(), "/: "), 300) + ". "
				continue
			}
			if value != nil {
				answer.Values[field.Name] = value
			}
			break
		}
	}
	return answer, nil
}

var typeHints = map[string]string{"boolean": "yes or no", "number": "a number", "integer": "a whole number", "array": "separated by commas"}

func promptFor(field mcp.Field) string {
	prompt := cmp.Or(field.Title, field.Name)
	if field.Description != "" {
		prompt += ": " + field.Description
	}
	var hints []string
	if len(field.Choices) > 0 {
		hints = append(hints, clip.Line(strings.Join(choicesOf(field), ", "), 1000))
	}
	if hint := typeHints[field.Type]; hint != "" {
		hints = append(hints, hint)
	}
	if field.Default != nil {
		hints = append(hints, "empty for "+clip.Line(string(field.Default), 100))
	} else if !field.Required {
		hints = append(hints, "optional")
	}
	if len(hints) == 0 {
		return clip.Line(prompt, 300)
	}
	return clip.Line(prompt, 300) + " (" + strings.Join(hints, "; ") + ")"
}

// choicesOf returns a field's choices, each with its label if it has one. Either may be typed.
func choicesOf(field mcp.Field) []string {
	choices := slices.Clone(field.Choices)
	for i, label := range field.Labels {
		if label != "" && label != choices[i] {
			choices[i] = label + " = " + choices[i]
		}
	}
	return choices
}

// AnswerServer puts a server's question to the person at the terminal. The end of its input cancels the question.
func (t *Terminal) AnswerServer(ctx context.Context, q mcp.Question) (mcp.Answer, error) {
	select {
	case t.asking <- struct{}{}:
		defer func() { <-t.asking }()
	case <-ctx.Done():
		return mcp.Answer{}, ctx.Err()
	}
	answer, err := t.answerServer(ctx, q)
	if errors.Is(err, io.EOF) {
		return mcp.Answer{Action: mcp.Cancel}, nil
	}
	return answer, err
}

func (t *Terminal) answerServer(ctx context.Context, q mcp.Question) (mcp.Answer, error) {
	asked, yes := ServerQuestion(q)
	intro := "\n" + sanitize.Line(asked.Question) + quoted(asked.Details) + "\n"
	for {
		line, err := t.Line(ctx, intro+"Type no to decline, or yes to "+sanitize.Line(yes)+": ")
		switch word := strings.ToLower(line); {
		case err != nil:
			return mcp.Answer{}, err
		case word == "no" || word == "n":
			return mcp.Answer{Action: mcp.Decline}, nil
		case word == "yes":
			return FillIn(q, func(prompt string) (string, error) { return t.Line(ctx, sanitize.Line(prompt)+": ") })
		}
		intro = ""
	}
}
