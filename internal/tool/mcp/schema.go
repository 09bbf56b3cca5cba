package mcp

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"pollux/internal/wire/jsonx"
)

const (
	schemaDepth = 12      // schemas within schemas
	schemaNodes = 2_000   // schemas in one tool, once references are written out
	schemaBytes = 1 << 18 // of one tool's finished schema
)

// object is a JSON Schema as a server sent it, which may be of any shape.
type object = map[string]any

// cleanSchema rewrites a tool's schema in the plain part of JSON Schema that
// every model API takes: no references, bounded depth, well-formed keywords and
// an object at the root. It may accept more than the original did, which is safe
// because the server checks each call. It returns nil for a hopeless schema, and
// lossy if the model will not learn of something that the author meant.
func cleanSchema(input any) (schema jsonx.Raw, lossy bool) {
	root, isObject := input.(object)
	if !isObject && input != nil {
		return nil, false
	}
	for depth := schemaDepth; depth > 0; depth-- {
		c := cleaner{root: root, room: schemaNodes, open: map[string]bool{"#": true}}
		clean := c.clean(root, depth)
		if c.room < 0 {
			continue
		}
		if kind, ok := clean["type"].(string); ok && kind != "object" {
			return nil, false
		}
		if data, err := jsonx.Marshal(flattenRoot(clean)); err == nil && len(data) <= schemaBytes {
			return data, c.lossy
		}
	}
	return nil, false
}

type cleaner struct {
	root  object
	room  int
	open  map[string]bool // the references being written out
	lossy bool
}

func (c *cleaner) clean(value any, depth int) object {
	out := object{}
	node, _ := value.(object)
	if c.room--; c.room < 0 {
		return out
	}
	if ref, ok := node["$ref"].(string); ok {
		out = c.follow(ref, depth)
	}
	// Sorted, so that which keyword wins does not vary from run to run.
	for _, key := range slices.Sorted(maps.Keys(node)) {
		switch value := node[key]; {
		case key == "type":
			if kind := cleanType(value); kind != nil {
				out[key] = kind
			}
		case isPlainKeyword(key, value):
			out[key] = value
		default:
			c.nested(out, key, value, depth)
		}
	}
	kinds, _ := out["type"].([]any)
	if out["items"] == nil && (out["type"] == "array" || slices.Contains(kinds, "array")) {
		out["items"] = object{}
	}
	setRequired(out, node["required"])
	return out
}

// nested copies a keyword whose value holds schemas.
func (c *cleaner) nested(out object, key string, value any, depth int) {
	if !slices.Contains([]string{"properties", "additionalProperties", "items", "prefixItems", "anyOf", "oneOf", "allOf"}, key) {
		return
	}
	if depth == 0 {
		c.lossy = true
		return
	}
	members, isObject := value.(object)
	list, _ := value.([]any)
	var schemas []any
	for _, member := range list {
		schemas = append(schemas, c.clean(member, depth-1))
	}
	switch {
	case key == "properties":
		properties := propertiesOf(out)
		for name, member := range members {
			properties[name] = c.clean(member, depth-1)
		}
	case isObject && (key == "items" || key == "additionalProperties"):
		out[key] = c.clean(members, depth-1)
	case len(schemas) == 0:
	case key == "items" || key == "prefixItems":
		out["items"] = object{"anyOf": schemas}
	case key == "allOf":
		out[key] = schemas
	case key == "anyOf" || key == "oneOf":
		// Loosened alternatives may overlap, which oneOf would forbid.
		out["anyOf"] = schemas
	}
}

// follow writes out a reference. One that recurs is left open where it does.
func (c *cleaner) follow(ref string, depth int) object {
	target := c.resolve(ref)
	if target == nil {
		c.lossy = true
	}
	if c.open[ref] {
		target = object{"type": target["type"]}
	} else {
		c.open[ref] = true
		defer delete(c.open, ref)
	}
	return c.clean(target, depth)
}

func (c *cleaner) resolve(ref string) object {
	ref, err := url.PathUnescape(ref)
	steps := strings.Split(ref, "/")
	if err != nil || steps[0] != "#" {
		return nil
	}
	var at any = c.root
	for _, step := range steps[1:] {
		step = strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")
		members, _ := at.(object)
		list, _ := at.([]any)
		at = members[step]
		if i, err := strconv.Atoi(step); err == nil && 0 <= i && i < len(list) {
			at = list[i]
		}
	}
	target, _ := at.(object)
	return target
}

func cleanType(value any) any {
	list, isList := value.([]any)
	if !isList {
		list = []any{value}
	}
	var kinds []any
	for _, member := range list {
		kind, _ := member.(string)
		kind = strings.ToLower(kind)
		if !slices.Contains([]string{"object", "array", "string", "number", "integer", "boolean", "null"}, kind) {
			return nil
		}
		if !slices.Contains(kinds, any(kind)) {
			kinds = append(kinds, kind)
		}
	}
	switch len(kinds) {
	case 0:
		return nil
	case 1:
		return kinds[0]
	}
	return kinds
}

// isPlainKeyword reports whether a keyword holds no schema and is well formed.
func isPlainKeyword(key string, value any) bool {
	text, isText := value.(string)
	number, isNumber := value.(float64)
	_, isBool := value.(bool)
	list, _ := value.([]any)
	switch key {
	case "title", "description", "format", "pattern":
		return isText && text != ""
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum":
		return isNumber
	case "minLength", "maxLength", "minItems", "maxItems":
		return isNumber && number >= 0 && number == float64(int32(number))
	case "uniqueItems", "nullable", "additionalProperties":
		return isBool
	case "enum":
		return len(list) > 0 && isFlat(list)
	case "const", "default":
		return isFlat(value)
	}
	return false
}

// isFlat reports whether value is a scalar or a list of them.
func isFlat(value any) bool {
	list, isList := value.([]any)
	if !isList {
		list = []any{value}
	}
	return !slices.ContainsFunc(list, func(member any) bool {
		switch member.(type) {
		case object, []any:
			return true
		}
		return false
	})
}

func propertiesOf(schema object) object {
	if schema["properties"] == nil {
		schema["properties"] = object{}
	}
	return schema["properties"].(object)
}

// setRequired adds the names that schema defines: Gemini refuses any other.
func setRequired(schema object, names any) {
	properties, _ := schema["properties"].(object)
	required, _ := schema["required"].([]any)
	list, _ := names.([]any)
	for _, member := range list {
		if name, ok := member.(string); ok && properties[name] != nil && !slices.Contains(required, member) {
			required = append(required, name)
			schema["required"] = required
		}
	}
}

// flattenRoot merges a root's alternatives into it, as OpenAI's API demands.
func flattenRoot(root object) object {
	properties := propertiesOf(root)
	for _, key := range []string{"allOf", "anyOf"} {
		branches, _ := root[key].([]any)
		choices := map[string][]any{}
		for _, branch := range branches {
			for name, schema := range propertiesOf(flattenRoot(branch.(object))) {
				choices[name] = append(choices[name], schema)
			}
		}
		for name, schemas := range choices {
			switch {
			case properties[name] != nil:
			case len(schemas) == 1:
				properties[name] = schemas[0]
			default:
				properties[name] = object{key: schemas}
			}
		}
		for _, branch := range branches {
			if key == "allOf" {
				setRequired(root, branch.(object)["required"])
			}
		}
		delete(root, key)
	}
	delete(root, "enum")
	delete(root, "const")
	root["type"] = "object"
	return root
}
