package verdict

import (
	"slices"
	"strconv"
)

// Codes lists the codes that have a name, those of users' dialects first.
func Codes(own []Dialect) []Meaning {
	var all []Meaning
	for _, d := range own {
		all = append(all, d.meanings()...)
	}
	return append(all, glossary()...)
}

// RPCNumbers lists the JSON-RPC errors, each with its number as the code.
func RPCNumbers() []Meaning {
	var all []Meaning
	for _, row := range rpcCodes {
		all = append(all, Meaning{Code: strconv.FormatInt(row.number, 10), Meaning: rpcMeaning(row.number).Meaning})
	}
	return all
}

// Envelopes lists the values that Options.Envelope can have.
func Envelopes(own []Dialect) []string {
	var names []string
	for _, d := range slices.Concat(own, builtIn) {
		names = append(names, d.Name)
	}
	return append(names, sdkText, NoEnvelope)
}
