package gnmi

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strings"
	"time"

	pb "github.com/openconfig/gnmi/proto/gnmi"
	"github.com/openconfig/gnmic/pkg/api/path"

	"goproxy/drivers"
	"goproxy/value"
)

// parsePath reads the path of modelled data.
func parsePath(text string) (*pb.Path, error) {
	origin, _, hasOrigin := strings.Cut(strings.ToLower(strings.TrimLeft(text, "/ ")), ":")
	if hasOrigin && (origin == cliOrigin || strings.HasSuffix(origin, "_"+cliOrigin) && !strings.Contains(origin, "/")) {
		return nil, errors.New("the cli origin is refused here, since its text would pass no guard; use net.cli, net.load_config or netconfig.managed")
	}
	parsed, err := path.ParsePath(text)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the path %q: %w", text, err)
	case !strings.HasPrefix(text, "/") && parsed.GetOrigin() == "":
		return nil, fmt.Errorf("the path %q must start with / or with an origin, as in openconfig:/system", text)
	}
	return parsed, nil
}

func formatPath(prefix, rest *pb.Path) string {
	return "/" + path.GnmiPathToXPath(&pb.Path{Elem: path.PathElems(prefix, rest)}, false)
}

// encode writes JSON itself, because gnmic would take the text "100" for a number.
func encode(v any) (*pb.TypedValue, error) {
	if v == nil {
		return nil, errors.New("it is empty; to take a value away, delete its path")
	}
	text, err := value.FormatJSON(v, value.JSONStyle{})
	if err == nil && !json.Valid([]byte(text)) {
		err = errors.New("JSON has no infinite numbers, and no NaN")
	}
	return &pb.TypedValue{Value: &pb.TypedValue_JsonIetfVal{JsonIetfVal: []byte(text)}}, err
}

func appendUpdates(updates []drivers.Update, n *pb.Notification) ([]drivers.Update, error) {
	at := time.Unix(0, n.GetTimestamp())
	for _, deleted := range n.GetDelete() {
		updates = append(updates, drivers.Update{Path: formatPath(n.GetPrefix(), deleted), Deleted: true, Time: at})
	}
	for _, update := range n.GetUpdate() {
		path := formatPath(n.GetPrefix(), update.GetPath())
		v, err := decode(update.GetVal())
		if err != nil {
			return updates, fmt.Errorf("the value of %s: %w", path, err)
		}
		updates = append(updates, drivers.Update{Path: path, Value: v, Time: at})
	}
	return updates, nil
}

func jsonOf(typed *pb.TypedValue) (string, bool) {
	text := string(typed.GetJsonVal()) + string(typed.GetJsonIetfVal())
	return text, text != ""
}

//nolint:staticcheck // devices still send the deprecated kinds of number
func decode(typed *pb.TypedValue) (any, error) {
	if text, ok := jsonOf(typed); ok {
		return value.ParseJSON(text)
	}
	switch v := typed.GetValue().(type) {
	case *pb.TypedValue_StringVal:
		return v.StringVal, nil
	case *pb.TypedValue_AsciiVal:
		return v.AsciiVal, nil
	case *pb.TypedValue_BoolVal:
		return v.BoolVal, nil
	case *pb.TypedValue_IntVal:
		return value.Int(big.NewInt(v.IntVal)), nil
	case *pb.TypedValue_UintVal:
		return value.Int(new(big.Int).SetUint64(v.UintVal)), nil
	case *pb.TypedValue_DoubleVal:
		return v.DoubleVal, nil
	case *pb.TypedValue_FloatVal:
		return float64(v.FloatVal), nil
	case *pb.TypedValue_DecimalVal:
		return float64(v.DecimalVal.GetDigits()) / math.Pow10(int(v.DecimalVal.GetPrecision())), nil
	case *pb.TypedValue_BytesVal:
		return base64.StdEncoding.EncodeToString(v.BytesVal), nil // as JSON_IETF has it
	case *pb.TypedValue_LeaflistVal:
		list := value.NewList()
		for _, element := range v.LeaflistVal.GetElement() {
			item, err := decode(element)
			if err != nil {
				return nil, err
			}
			list.Append(item)
		}
		return list, nil
	}
	return nil, errors.New("its encoding is not supported")
}
