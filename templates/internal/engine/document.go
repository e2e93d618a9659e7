package engine

import (
	"slices"

	"goproxy/value"
)

// FrozenDocument is a text that has been read once for many renders.
type FrozenDocument struct {
	rest  value.Document // without its value
	value value.Frozen
}

// FreezeDocument takes over doc, as [value.Freeze] does.
func FreezeDocument(doc value.Document) FrozenDocument {
	frozen := value.Freeze(doc.Value)
	doc.Value = nil
	return FrozenDocument{doc, frozen}
}

// Thaw returns a document that is the caller's to change.
func (f FrozenDocument) Thaw() value.Document {
	doc := f.rest
	doc.Value, doc.Warnings = f.value.Thaw(), slices.Clone(doc.Warnings)
	return doc
}
