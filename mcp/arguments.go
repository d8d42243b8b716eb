package mcp

import (
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"lurker/internal/fault"
)

// decoder fills an argument type as leniently as models and scripts need: unknown arguments are ignored,
// null is absent, and numbers and booleans may come as strings. A field is required unless its json tag
// has omitempty. More tags go into the schema and are applied: default (also for 0, unless zero is "true"),
// max (which clamps), and enum.
type decoder struct {
	schema *jsonschema.Schema
	fields []field
}

type field struct {
	name               string
	index              []int
	required           bool
	fallback, min, max int64
	enum               []string
}

// argument is a type with a decoding of its own.
type argument interface {
	decode(raw json.RawMessage) error
}

func newDecoder(arguments reflect.Type) *decoder {
	schema, err := jsonschema.ForType(arguments, nil)
	if err != nil {
		panic(err)
	}
	d := &decoder{schema: schema}
	for _, declared := range reflect.VisibleFields(arguments) {
		if declared.Anonymous {
			continue
		}
		name, options, _ := strings.Cut(declared.Tag.Get("json"), ",")
		f := field{name: name, index: declared.Index, required: options == "", enum: strings.Fields(declared.Tag.Get("enum"))}
		f.fallback, _ = strconv.ParseInt(declared.Tag.Get("default"), 10, 64)
		f.max, _ = strconv.ParseInt(declared.Tag.Get("max"), 10, 64)
		if declared.Tag.Get("zero") != "true" {
			f.min = min(1, f.fallback)
		}
		f.describe(schema.Properties[name])
		d.fields = append(d.fields, f)
	}
	return d
}

func (f *field) describe(property *jsonschema.Schema) {
	if len(property.Types) > 0 { // Slices come as ["null", "array"], which strict clients reject.
		property.Type, property.Types = property.Types[len(property.Types)-1], nil
	}
	if f.fallback != 0 {
		property.Default = strconv.AppendInt(nil, f.fallback, 10)
	}
	if f.max != 0 {
		property.Minimum, property.Maximum = new(float64(f.min)), new(float64(f.max))
	}
	for _, choice := range f.enum {
		property.Enum = append(property.Enum, choice)
	}
}

func (d *decoder) decode(raw json.RawMessage, into reflect.Value) error {
	var given map[string]json.RawMessage
	if len(raw) > 0 && json.Unmarshal(raw, &given) != nil {
		return fault.Invalid("arguments must be an object")
	}
	absent := func(f field) bool { return given[f.name] == nil || string(given[f.name]) == "null" }
	if at := slices.IndexFunc(d.fields, func(f field) bool { return f.required && absent(f) }); at >= 0 {
		name := d.fields[at].name
		return fault.Invalid("%s is required (%s). %s", name, d.schema.Properties[name].Type, d.schema.Properties[name].Description)
	}
	for _, f := range d.fields {
		value := into.FieldByIndex(f.index)
		if !absent(f) {
			if err := f.decode(given[f.name], value); err != nil {
				return err
			}
		}
		if f.max != 0 {
			if absent(f) || value.Int() == 0 && f.min > 0 {
				value.SetInt(f.fallback)
			}
			value.SetInt(min(max(value.Int(), f.min), f.max))
		}
	}
	return nil
}

func (f *field) decode(raw json.RawMessage, into reflect.Value) error {
	if custom, ok := into.Addr().Interface().(argument); ok {
		return custom.decode(raw)
	}
	text, isScalar := scalar(raw)
	switch into.Kind() {
	case reflect.String:
		if !isScalar || raw[0] == 't' || raw[0] == 'f' {
			return fault.Invalid("%s must be a string", f.name)
		} else if len(f.enum) > 0 && text != "" && !slices.Contains(f.enum, text) {
			return fault.Invalid("%s must be one of %s", f.name, strings.Join(f.enum, ", "))
		}
		into.SetString(text)
	case reflect.Bool:
		value, err := strconv.ParseBool(text)
		if err != nil {
			return fault.Invalid("%s must be a boolean: true or false", f.name)
		}
		into.SetBool(value)
	case reflect.Int, reflect.Int64:
		// Ids stay below 2^53, so a float holds them exactly.
		value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil || value != math.Trunc(value) || math.IsInf(value, 0) {
			return fault.Invalid("%s must be an integer", f.name)
		}
		into.SetInt(int64(max(min(value, 1<<62), -1<<62)))
	default:
		if json.Unmarshal(raw, into.Addr().Interface()) != nil {
			return fault.Invalid("%s must be an array of strings", f.name)
		}
	}
	return nil
}

// scalar returns the text of a JSON string, number or boolean.
func scalar(raw json.RawMessage) (text string, ok bool) {
	switch {
	case len(raw) == 0 || strings.IndexByte("{[n", raw[0]) >= 0:
		return "", false
	case raw[0] == '"':
		err := json.Unmarshal(raw, &text)
		return text, err == nil
	}
	return string(raw), true
}
