package render

import (
	"context"
	"errors"

	"goproxy/internal/salt/secrets"
	"goproxy/templates"
	"goproxy/value"
)

// decrypt is the gpg renderer, which takes text or data.
func decrypt(ctx context.Context, p *pass) (err error) {
	access := p.renderer.Secrets
	if access == nil {
		return p.errorAtTop(errors.New("the renderer gpg has no keys here"))
	}
	translateNewlines := value.Truth(p.vars.Get("translate_newlines"))
	if text, isText := p.doc.Value.(string); isText && !translateNewlines {
		return decryptText(ctx, p, text)
	}
	p.doc.Value, err = access.Decrypt(ctx, p.doc.Value, translateNewlines)
	if inner, ok := errors.AsType[*secrets.PathError](err); ok {
		return &templates.Error{Position: p.doc.Position(inner.Path...), Err: err}
	}
	if err != nil {
		return p.errorAtTop(err)
	}
	return nil
}

func decryptText(ctx context.Context, p *pass, text string) error {
	plain, err := p.renderer.Secrets.DecryptText(ctx, text)
	if block, ok := errors.AsType[*secrets.BlockError](err); ok {
		return &templates.Error{Position: p.doc.Origin(block.Line), Err: err}
	}
	p.doc.Value, p.doc.outputs = value.TextOrBytes(plain.Text), append(p.doc.outputs, decrypted{plain, p.file.Path})
	return err
}

// decrypted traces lines back through the gpg renderer.
type decrypted struct {
	secrets.Plaintext
	file string
}

func (d decrypted) Origin(line int) templates.Position {
	return templates.Position{File: d.file, Line: d.SourceLine(line)}
}
