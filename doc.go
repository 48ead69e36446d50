// Package astralis runs language models inside ordinary, typed Go programs, and
// keeps a journal of all that they do.
//
// A workflow is a function, named with [Define]. Your code decides what happens
// next. It reaches models, tools, people and the outside world through steps:
//
//   - [Infer] gets one typed answer from a model.
//   - [Agent] lets a model use tools until it has an answer.
//   - [Verify] has a model try to refute a claim.
//   - [Embed] turns texts into vectors.
//   - [Tool] calls one tool, with no model.
//   - [Approve] asks a person, [Await] waits for a typed answer, and [Sleep] for a time.
//   - [Do] runs plain code that has an effect, or whose result may vary.
//   - [Fanout] and [Go] run steps in parallel, and [FanoutAll] goes on past failures.
//   - [MemoryRead], [MemoryWrite] and [MemoryUpdate] keep values between runs.
//
// An [Ask] holds the prompt and its files. The answer is checked against the schema
// of its Go type, which may use [Date], [OneOf] and [encoding/json.Number], and by the
// type's method Validate() error, if it has one. With [Ask.Repairs], a wrong answer
// goes back to the model. A [Partial] reads an answer while it is being written, and
// a [Conversation] carries messages from one step or run to the next.
//
// Each step is recorded. [Workflow.Replay] runs the code again on the recorded
// answers, and [Workflow.Resume] does so up to where the record ends and then
// goes on. Code between steps runs again each time, so it should depend only on
// the input and the results of steps.
//
// A step that fails returns a [*StepError]; find its cause with [errors.As].
package astralis
