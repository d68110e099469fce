// Package surface lists the names that users depend on, one to a string, so that two versions can be compared.
package surface

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

var (
	commandSection = regexp.MustCompile(`(?m)^\S.*Commands:\n((?:  .*\n)+)`)
	flagLine       = regexp.MustCompile(`(?m)^ {2,6}(?:(-\w), )?(--[\w-]+)`)
)

// Commands lists a command, its flags and shorthands, and those of the commands below it, as their help gives them.
func Commands(binary string, path ...string) ([]string, error) {
	command := strings.Join(append([]string{"catalogpod"}, path...), " ")
	help, err := exec.Command(binary, slices.Concat(path, []string{"--help"})...).Output()
	if err != nil {
		return nil, fmt.Errorf("%s --help: %w", command, err)
	}
	names := []string{command}
	for _, flag := range flagLine.FindAllStringSubmatch(string(help), -1) {
		names = append(names, command+" "+flag[2])
		if flag[1] != "" {
			names = append(names, command+" "+flag[1]+" for "+flag[2])
		}
	}
	for _, section := range commandSection.FindAllStringSubmatch(string(help), -1) {
		for line := range strings.Lines(section[1]) {
			below, err := Commands(binary, slices.Concat(path, strings.Fields(line)[:1])...)
			if err != nil {
				return nil, err
			}
			names = append(names, below...)
		}
	}
	return names, nil
}

// Metrics lists the types and labels of a scrape's metrics: our own, and the library's that the chart's alerts use.
func Metrics(scrape string) ([]string, error) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(scrape))
	var names []string
	for name, family := range families {
		if !strings.HasPrefix(name, "catalog") && name != "leader_election_master_status" {
			continue
		}
		names = append(names, fmt.Sprint(name, ": ", family.GetType()))
		for _, label := range family.GetMetric()[0].GetLabel() {
			names = append(names, name+"{"+label.GetName()+"}")
		}
	}
	return names, err
}
