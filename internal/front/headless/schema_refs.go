package headless

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

// alongside returns the subschemas of s that apply to the same value as s.
func alongside(s *jsonschema.Schema) []*jsonschema.Schema {
	return slices.Concat(s.AllOf, s.AnyOf, s.OneOf, []*jsonschema.Schema{s.Not, s.If, s.Then, s.Else},
		slices.Collect(maps.Values(s.DependentSchemas)), slices.Collect(maps.Values(s.DependencySchemas)))
}

// subschemas returns s and every schema written inside it.
func subschemas(s *jsonschema.Schema) []*jsonschema.Schema {
	if s == nil {
		return nil
	}
	inner := slices.Concat(alongside(s), s.PrefixItems, s.ItemsArray, []*jsonschema.Schema{s.Items, s.AdditionalItems, s.Contains,
		s.UnevaluatedItems, s.AdditionalProperties, s.PropertyNames, s.UnevaluatedProperties, s.ContentSchema})
	for _, named := range []map[string]*jsonschema.Schema{s.Defs, s.Definitions, s.Properties, s.PatternProperties} {
		inner = slices.AppendSeq(inner, maps.Values(named))
	}
	all := []*jsonschema.Schema{s}
	for _, schema := range inner {
		all = append(all, subschemas(schema)...)
	}
	return all
}

// checkReferences refuses those that would crash the library: a loop among the
// schemas that apply to one value, and a pointer to a keyword that is absent.
func checkReferences(resolved *jsonschema.Resolved, all []*jsonschema.Schema) error {
	next := map[*jsonschema.Schema][]*jsonschema.Schema{}
	for _, s := range all {
		targets := targetsOf(s, resolved, all)
		if slices.Contains(targets, nil) {
			return fmt.Errorf("the reference %q leads to no schema", s.Ref+s.DynamicRef)
		}
		next[s] = append(targets, alongside(s)...)
	}
	onPath := map[*jsonschema.Schema]bool{} // false for one that is known to be sound
	var loops func(s *jsonschema.Schema) bool
	loops = func(s *jsonschema.Schema) bool {
		if _, seen := onPath[s]; !seen {
			onPath[s] = true
			onPath[s] = slices.ContainsFunc(next[s], loops)
		}
		return onPath[s]
	}
	if slices.ContainsFunc(all, loops) {
		return errors.New("a $ref or $dynamicRef leads back to itself with no property or item between")
	}
	return nil
}

// targetsOf returns where the references of s may lead. It reads the library's
// unexported table, because a second resolver could disagree with the one that validates.
func targetsOf(s *jsonschema.Schema, resolved *jsonschema.Resolved, all []*jsonschema.Schema) (targets []*jsonschema.Schema) {
	info := reflect.ValueOf(resolved).Elem().FieldByName("resolvedInfos").MapIndex(reflect.ValueOf(s)).Elem()
	if s.Ref != "" {
		targets = append(targets, (*jsonschema.Schema)(info.FieldByName("resolvedRef").UnsafePointer()))
	}
	if anchor := info.FieldByName("dynamicRefAnchor").String(); anchor != "" {
		// Which of them it means depends on the way by which s was reached.
		for _, candidate := range all {
			if candidate.DynamicAnchor == anchor {
				targets = append(targets, candidate)
			}
		}
	} else if s.DynamicRef != "" {
		targets = append(targets, (*jsonschema.Schema)(info.FieldByName("resolvedDynamicRef").UnsafePointer()))
	}
	return targets
}
