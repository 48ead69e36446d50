package acp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/astralis-go/astralis"
	"github.com/astralis-go/astralis/internal/session/setup"
	"github.com/astralis-go/astralis/model"
)

// This file has what an editor shows as pickers: the mode, the model and how hard that thinks.

// The ids of the options.
const (
	modeOption      = "mode"
	modelOption     = "model"
	reasoningOption = "reasoning"
)

// defaultReasoning stands for sending no level.
const defaultReasoning = "default"

// listWait is how long a session waits for the providers' lists of models.
const listWait = 3 * time.Second

// A modelPicker knows the models of one conversation. It is safe for concurrent use, and a choice holds from the next prompt.
type modelPicker struct {
	mu  sync.Mutex
	env *setup.Env
	// name is the chosen model's, or empty for the default. Once the model is found, it is the full name.
	name      string
	reasoning model.Reasoning
	// listed is nil until there are some.
	listed []sdk.SessionConfigSelectOption
}

// find makes sure of the named model or, with no name, of the chosen one, and chooses it.
func (p *modelPicker) find(ctx context.Context, name string) (fullName string, _ error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	name = cmp.Or(name, p.name)
	info, err := p.env.Router.Describe(ctx, name)
	if err != nil { // the user may have signed in since, or started a server
		p.env.Refresh()
		p.listed = nil
		info, err = p.env.Router.Describe(ctx, name)
	}
	if err != nil {
		return "", err
	}
	p.name = info.Name
	return p.name, nil
}

// list returns the chosen model, and all that can be chosen. A provider that fails is left out, with its error.
func (p *modelPicker) list(ctx context.Context) (chosen string, all []sdk.SessionConfigSelectOption, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.listed == nil {
		ctx, cancel := context.WithTimeout(ctx, listWait)
		defer cancel()
		models, failure := p.env.Router.Models(ctx, false)
		err = failure
		for _, m := range models {
			p.listed = append(p.listed, modelRow(m.Info))
		}
	}
	all = p.listed
	if p.name != "" && !slices.ContainsFunc(all, func(row sdk.SessionConfigSelectOption) bool { return string(row.Value) == p.name }) {
		all = append([]sdk.SessionConfigSelectOption{modelRow(model.Info{Name: p.name})}, all...)
	}
	return p.name, all, err
}

func modelRow(info model.Info) sdk.SessionConfigSelectOption {
	row := sdk.SessionConfigSelectOption{Value: sdk.SessionConfigValueId(info.Name), Name: info.Name}
	if info.Price != nil {
		row.Description = new(fmt.Sprintf("$%.4g in, $%.4g out, for a million tokens", info.Price.Input, info.Price.Output))
	}
	return row
}

// turnOptions returns the engine's options for a turn that begins now, and readies the agent for it.
func (c *conversation) turnOptions(ctx context.Context) (astralis.Options, error) {
	name, err := c.picker.find(ctx, "")
	if err != nil {
		return astralis.Options{}, err
	}
	c.picker.mu.Lock()
	defer c.picker.mu.Unlock()
	opts := c.session.TurnOptions(c.picker.env)
	opts.Model = name
	c.agent.Equip(c.session.Agent.Extra, c.session.Agent.Only, c.picker.reasoning)
	return opts, nil
}

func (c *conversation) setModel(ctx context.Context, name string) error {
	if name == "" {
		return problem(codeInvalidParams, "name a model, as PROVIDER/ID")
	}
	name, err := c.picker.find(ctx, name)
	if err != nil {
		return problem(codeInvalidParams, "%v", err)
	}
	return c.save(modelChoice, name)
}

func reasoningLevels() []model.Reasoning {
	return append([]model.Reasoning{defaultReasoning}, model.ReasoningLevels()...)
}

// setReasoning reports whether there is such a level.
func (p *modelPicker) setReasoning(level model.Reasoning) bool {
	if !slices.Contains(reasoningLevels(), level) {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reasoning = level
	if level == defaultReasoning {
		p.reasoning = ""
	}
	return true
}

func (p *modelPicker) reasoningLevel() model.Reasoning {
	p.mu.Lock()
	defer p.mu.Unlock()
	return cmp.Or(p.reasoning, defaultReasoning)
}

// setOption makes a choice in one of the pickers.
func (c *conversation) setOption(ctx context.Context, id sdk.SessionConfigId, value string) error {
	switch id {
	case modeOption:
		return c.setMode(sdk.SessionModeId(value))
	case modelOption:
		return c.setModel(ctx, value)
	case reasoningOption:
		if !c.picker.setReasoning(model.Reasoning(value)) {
			return problem(codeInvalidParams, "there is no level %q; the levels are %s", value, reasoningLevels())
		}
		return c.save(reasoningChoice, value)
	}
	return problem(codeInvalidParams, "there is no option %q; the options are %s, %s and %s", id, modeOption, modelOption, reasoningOption)
}

// options returns the pickers as they stand. That of the model is left out while there is no model.
func (c *conversation) options(ctx context.Context) []sdk.SessionConfigOption {
	var modes, levels []sdk.SessionConfigSelectOption
	state := c.modes()
	for _, m := range state.AvailableModes {
		modes = append(modes, sdk.SessionConfigSelectOption{Value: sdk.SessionConfigValueId(m.Id), Name: m.Name, Description: m.Description})
	}
	for _, level := range reasoningLevels() {
		levels = append(levels, sdk.SessionConfigSelectOption{Value: sdk.SessionConfigValueId(level), Name: string(level)})
	}
	chosen, models, err := c.picker.list(ctx)
	if err != nil {
		c.note("some models are missing from the picker: " + err.Error())
	}
	all := []sdk.SessionConfigOption{selectOf(modeOption, "Mode", sdk.SessionConfigOptionCategoryMode, string(state.CurrentModeId), modes)}
	if chosen != "" {
		all = append(all, selectOf(modelOption, "Model", sdk.SessionConfigOptionCategoryModel, chosen, models))
	}
	return append(all, selectOf(reasoningOption, "Reasoning", sdk.SessionConfigOptionCategoryThoughtLevel, string(c.picker.reasoningLevel()), levels))
}

func selectOf(id sdk.SessionConfigId, name string, category sdk.SessionConfigOptionCategory, current string, rows sdk.SessionConfigSelectOptionsUngrouped) sdk.SessionConfigOption {
	return sdk.SessionConfigOption{Select: &sdk.SessionConfigOptionSelect{
		Type: "select", Id: id, Name: name, Category: &category,
		CurrentValue: sdk.SessionConfigValueId(current), Options: sdk.SessionConfigSelectOptions{Ungrouped: &rows},
	}}
}

// showOptions tells the editor of a choice that it did not make through a picker.
// Older editors know only modes, and newer ones may heed only options.
func (c *conversation) showOptions(ctx context.Context) {
	v := c.newView(ctx)
	v.send(sdk.SessionUpdate{CurrentModeUpdate: &sdk.SessionCurrentModeUpdate{CurrentModeId: c.modes().CurrentModeId}})
	v.send(sdk.SessionUpdate{ConfigOptionUpdate: &sdk.SessionConfigOptionUpdate{ConfigOptions: c.options(ctx)}})
}

func (h *handler) SetSessionConfigOption(ctx context.Context, req sdk.SetSessionConfigOptionRequest) (none sdk.SetSessionConfigOptionResponse, _ error) {
	if req.ValueId == nil {
		return none, problem(codeInvalidParams, "each option takes one of its values, and none takes true or false")
	}
	c, err := h.find(req.ValueId.SessionId)
	if err != nil {
		return none, err
	}
	if err := c.setOption(ctx, req.ValueId.ConfigId, string(req.ValueId.Value)); err != nil {
		return none, failed(err)
	}
	return sdk.SetSessionConfigOptionResponse{ConfigOptions: c.options(ctx)}, nil
}
