//go:build deploy

package deploy

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// container is what an engine would give one process.
type container struct {
	isNATS      bool
	args        []string
	env         map[string]string
	mounts      map[string]string // from the path inside to the path here
	healthcheck []string          // Compose's probe
	probePaths  []string          // Kubernetes' probes
}

// site has what the user brings.
type site struct{ tree, secrets string }

func composeContainers(t *testing.T, shape string, s site) (all []container) {
	command := exec.CommandContext(t.Context(), "docker-compose", "--file", "compose/"+shape+".yaml", "config", "--format", "json")
	command.Env = append(command.Environ(), "GOPROXY_TREE="+s.tree, "GOPROXY_SECRETS="+s.secrets)
	var project struct {
		Services map[string]struct {
			Image       string
			Command     []string
			Environment map[string]string
			Volumes     []struct{ Type, Source, Target string }
			Healthcheck struct{ Test []string }
			Deploy      struct{ Replicas int }
		}
	}
	must(t, json.Unmarshal(output(t, command), &project))
	for _, service := range project.Services {
		for range max(service.Deploy.Replicas, 1) {
			c := container{
				isNATS: strings.HasPrefix(service.Image, "nats:"), args: service.Command, env: service.Environment,
				mounts: map[string]string{}, healthcheck: service.Healthcheck.Test,
			}
			for _, volume := range service.Volumes {
				if volume.Type != "bind" {
					volume.Source = t.TempDir()
				}
				c.mounts[volume.Target] = volume.Source
			}
			all = append(all, c)
		}
	}
	return all
}

// object has those fields of Kubernetes' kinds that decide what a process gets.
type object struct {
	Kind     string
	Metadata metadata
	Data     map[string]string
	Spec     struct {
		Replicas int
		Template struct {
			Metadata metadata
			Spec     struct {
				Containers []podContainer
				Volumes    []struct {
					Name      string
					ConfigMap metadata `yaml:"configMap"`
					Secret    struct {
						Name string `yaml:"secretName"`
					}
				}
			}
		}
		Claims []struct{ Metadata metadata } `yaml:"volumeClaimTemplates"`
	}
}

type metadata struct {
	Name   string
	Labels map[string]string
}

type podContainer struct {
	Image string
	Args  []string
	Env   []struct {
		Name, Value string
		From        struct {
			Field struct {
				Path string `yaml:"fieldPath"`
			} `yaml:"fieldRef"`
		} `yaml:"valueFrom"`
	}
	EnvFrom []struct {
		ConfigMap metadata `yaml:"configMapRef"`
	} `yaml:"envFrom"`
	Mounts []struct {
		Name string
		Path string `yaml:"mountPath"`
	} `yaml:"volumeMounts"`
	Startup   probe `yaml:"startupProbe"`
	Liveness  probe `yaml:"livenessProbe"`
	Readiness probe `yaml:"readinessProbe"`
}

type probe struct {
	Get struct{ Path string } `yaml:"httpGet"`
}

type configMaps map[string]map[string]string

func kubernetesContainers(t *testing.T, shape string, s site) (all []container) {
	var objects []object
	configs := configMaps{}
	for decoder := yaml.NewDecoder(bytes.NewReader(run(t, "kustomize", "build", "kubernetes/"+shape))); ; {
		var o object
		err := decoder.Decode(&o)
		if errors.Is(err, io.EOF) {
			break
		}
		must(t, err)
		if objects = append(objects, o); o.Kind == "ConfigMap" {
			configs[o.Metadata.Name] = o.Data
		}
	}
	for _, o := range objects {
		for replica := range o.Spec.Replicas {
			spec, volumes := o.Spec.Template.Spec.Containers[0], o.volumes(t, configs, s)
			c := container{
				isNATS: strings.HasPrefix(spec.Image, "nats:"), args: spec.Args, env: o.environment(replica, configs),
				mounts:     map[string]string{"/etc/goproxy": s.tree}, // as in the user's image
				probePaths: []string{spec.Startup.Get.Path, spec.Liveness.Get.Path, spec.Readiness.Get.Path},
			}
			for _, mount := range spec.Mounts {
				if c.mounts[mount.Path] = volumes[mount.Name]; volumes[mount.Name] == "" {
					t.Fatalf("%s has no volume %s", o.Metadata.Name, mount.Name)
				}
			}
			all = append(all, c)
		}
	}
	return all
}

// volumes returns a folder for each of one pod's volumes.
func (o object) volumes(t *testing.T, configs configMaps, s site) map[string]string {
	folders := map[string]string{}
	for _, claim := range o.Spec.Claims {
		folders[claim.Metadata.Name] = t.TempDir()
	}
	for _, volume := range o.Spec.Template.Spec.Volumes {
		folders[volume.Name] = t.TempDir()
		if volume.Secret.Name != "" {
			folders[volume.Name] = filepath.Join(s.secrets, volume.Secret.Name)
		}
		for name, text := range configs[volume.ConfigMap.Name] {
			write(t, folders[volume.Name], name, text)
		}
	}
	return folders
}

func (o object) environment(replica int, configs configMaps) map[string]string {
	fields := map[string]string{"metadata.name": o.Metadata.Name + "-" + strconv.Itoa(replica)}
	for key, label := range o.Spec.Template.Metadata.Labels {
		fields["metadata.labels['"+key+"']"] = label
	}
	spec, env := o.Spec.Template.Spec.Containers[0], map[string]string{}
	for _, source := range spec.EnvFrom {
		maps.Copy(env, configs[source.ConfigMap.Name])
	}
	for _, variable := range spec.Env {
		env[variable.Name] = variable.Value + fields[variable.From.Field.Path]
	}
	return env
}
