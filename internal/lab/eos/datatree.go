package eos

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	pb "github.com/openconfig/gnmi/proto/gnmi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Modelled data is a tree of objects, lists of objects, and leaves, as JSON has it.

// keyOf returns the key of one of the model's lists, or "".
func keyOf(list string) string {
	return map[string]string{"interface": "name", "server": "address"}[list]
}

func treeOf(oc openConfig) (tree object) {
	data, _ := json.Marshal(oc) // neither can fail on these types
	_ = json.Unmarshal(data, &tree)
	return tree
}

// modelled returns the data of a kind. Each config container has a twin, which is its state.
func (s *Switch) modelled(kind pb.GetRequest_DataType) object {
	tree := treeOf(s.openConfig())
	var addState func(node any)
	addState = func(node any) {
		for _, parent := range objectsIn(node) {
			for _, child := range parent {
				addState(child)
			}
			if twin, ok := parent["config"]; ok && kind != pb.GetRequest_CONFIG {
				if parent["state"] = twin; kind != pb.GetRequest_ALL {
					delete(parent, "config")
				}
			}
		}
	}
	addState(tree)
	return tree
}

// objectsIn returns a container, or the entries of a list.
func objectsIn(node any) (objects []object) {
	items, isList := node.([]any)
	if !isList {
		items = []any{node}
	}
	for _, item := range items {
		if o, ok := item.(object); ok {
			objects = append(objects, o)
		}
	}
	return objects
}

// walk visits the nodes at a path below the one at trail. A list without a key stands for all its entries.
func walk(node any, trail, path []*pb.PathElem, visit func(trail []*pb.PathElem, node any)) {
	if len(path) == 0 {
		visit(trail, node)
		return
	}
	parent, _ := node.(object)
	name := path[0].GetName()
	child, found := parent[name]
	key := keyOf(name)
	if found && key == "" {
		walk(child, append(slices.Clip(trail), path[0]), path[1:], visit)
		return
	}
	for _, entry := range objectsIn(child) {
		id, _ := entry[key].(string)
		if wanted := path[0].GetKey()[key]; wanted == "" || wanted == "*" || wanted == id {
			walk(entry, append(slices.Clip(trail), &pb.PathElem{Name: name, Key: map[string]string{key: id}}), path[1:], visit)
		}
	}
}

func checkModelled(path *pb.Path) error {
	origin, elems := path.GetOrigin(), path.GetElem()
	if origin != "" && origin != "openconfig" || len(elems) > 0 && elems[0].GetName() != "system" && elems[0].GetName() != "interfaces" {
		return status.Errorf(codes.InvalidArgument, "the path /%s is not supported", nameOf(path))
	}
	return nil
}

// getModelled answers in JSON_IETF, where the outermost members carry their module's name.
func (s *Switch) getModelled(path *pb.Path, kind pb.GetRequest_DataType) (updates []*pb.Update, _ error) {
	if err := checkModelled(path); err != nil {
		return nil, err
	}
	walk(s.modelled(kind), nil, path.GetElem(), func(trail []*pb.PathElem, node any) {
		if members, ok := node.(object); ok {
			qualified := object{}
			for name, member := range members {
				module := name
				if len(trail) > 0 {
					module = trail[0].GetName()
				}
				qualified["openconfig-"+module+":"+name] = member
			}
			node = qualified
		}
		data, _ := json.Marshal(node) // it came from JSON
		updates = append(updates, &pb.Update{Path: &pb.Path{Elem: trail}, Val: &pb.TypedValue{Value: &pb.TypedValue_JsonIetfVal{JsonIetfVal: data}}})
	})
	if updates == nil {
		return nil, status.Errorf(codes.NotFound, "there is nothing at /%s", nameOf(path))
	}
	return updates, nil
}

func applyEdit(tree object, e edit) error {
	path := e.GetPath().GetElem()
	if checkModelled(e.GetPath()) != nil || len(path) == 0 {
		return errors.New("the path is not supported")
	}
	if e.operation != pb.UpdateResult_UPDATE {
		last := path[len(path)-1]
		walk(tree, nil, path[:len(path)-1], func(_ []*pb.PathElem, node any) {
			parent, _ := node.(object)
			entries, _ := parent[last.GetName()].([]any)
			key := keyOf(last.GetName())
			if delete(parent, last.GetName()); last.GetKey()[key] != "" && entries != nil {
				parent[last.GetName()] = slices.DeleteFunc(entries, hasKey(key, last.GetKey()[key]))
			}
		})
	}
	if e.operation == pb.UpdateResult_DELETE {
		return nil
	}
	var node any
	if json.Unmarshal(e.GetVal().GetJsonIetfVal(), &node) != nil {
		return errors.New("the value is not JSON_IETF")
	}
	for _, elem := range slices.Backward(path) {
		for key, id := range elem.GetKey() {
			node = []any{merge("", node, object{key: id})}
		}
		node = object{elem.GetName(): node}
	}
	merge("", tree, node)
	return nil
}

func hasKey(key, id string) func(entry any) bool {
	return func(entry any) bool {
		members, _ := entry.(object)
		return members[key] == any(id)
	}
}

// merge returns the node of a name with an update merged in.
func merge(name string, node, update any) any {
	switch update := update.(type) {
	case object:
		members, ok := node.(object)
		if !ok {
			members = object{}
		}
		for _, qualified := range slices.Sorted(maps.Keys(update)) {
			name := qualified[strings.IndexByte(qualified, ':')+1:]
			members[name] = merge(name, members[name], update[qualified])
		}
		return members
	case []any:
		entries, _ := node.([]any)
		for _, entry := range objectsIn(update) {
			entry, _ = merge("", nil, entry).(object) // without the names of modules
			id, _ := entry[keyOf(name)].(string)
			if i := slices.IndexFunc(entries, hasKey(keyOf(name), id)); i >= 0 {
				merge("", entries[i], entry)
			} else {
				entries = append(entries, entry)
			}
		}
		return entries
	}
	return update
}
