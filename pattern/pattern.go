// Package pattern lets an app's parameters declare regular expressions:
//
//	app := &agcli.App{Patterns: pattern.Compile}
//
// It is apart from the root package so that other programs don't link package regexp.
package pattern

import "regexp"

// Compile is the value for the Patterns of an agcli.App. It reads the syntax of
// package regexp. The pattern is also published in JSON Schemas, where clients read it
// as JavaScript does, so keep to what both have: no (?i), \A, \z or [[:alpha:]].
func Compile(pattern string) (matches func(string) bool, err error) {
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	return re.MatchString, nil
}
