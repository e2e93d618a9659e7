package napalm

import (
	"context"
	"errors"
	"fmt"

	"goproxy/proxy"
	"goproxy/value"
)

func complianceFunction() proxy.Function {
	return proxy.Reads.Function("compliance_report", "Compare the getters' results with a NAPALM validation file, and fail unless they comply.",
		complianceReport, value.Optional("filepath", nil), value.Optional("string", nil), value.Optional("renderer", "jinja|yaml"), value.Extra("kwargs"),
	).With(proxy.Masked | proxy.ReadsTree)
}

// complianceReport keeps Salt's "result": true for a report that does not comply, so that templates read it as before.
func complianceReport(ctx context.Context, call *proxy.Call, args value.Bound) (any, error) {
	checks, err := readValidation(ctx, call, args)
	if err != nil {
		return nil, err
	}
	report, skipped, complies := value.NewDict(), value.NewList(), true
	for _, check := range checks {
		answer, err := Call(ctx, call, check.getter, value.Args{Keywords: check.kwargs})
		if _, lacks := errors.AsType[lacking](err); lacks {
			call.Note(fmt.Sprintf("%s does not comply: this platform lacks %s", check.name, check.getter))
			report.Set(check.name, value.NewDict("skipped", true, "reason", "NotImplemented"))
			skipped.Append(check.name)
			complies = false
			continue
		} else if err != nil {
			return answer, fmt.Errorf("%s: %w", check.name, err)
		}
		reply, _ := answer.(*value.Dict)
		result, err := check.expected.Compare(reply.Get("out"))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", check.name, err)
		}
		if report.Set(check.name, result.Report); !result.Complies {
			call.Note(fmt.Sprintf("%s does not comply: %s", check.name, result.Difference()))
			complies = false
		}
	}
	report.Update(value.NewDict("skipped", skipped, "complies", complies))
	answer, err := Answer(report, nil)
	if !complies {
		err = proxy.ErrFailed
	}
	return answer, err
}
