package surface

import (
	"fmt"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"
)

// BreakingGoChanges lists the changes under pkg/, from one tree to another, that could break a program that imports it.
func BreakingGoChanges(fromTree, toTree string) ([]string, error) {
	from, err := loadPackages(fromTree)
	if err != nil {
		return nil, err
	}
	to, err := loadPackages(toTree)
	if err != nil {
		return nil, err
	}
	var breaking []string
	for _, change := range apidiff.ModuleChanges(from, to).Changes {
		if !change.Compatible {
			breaking = append(breaking, change.Message)
		}
	}
	return breaking, nil
}

func loadPackages(tree string) (*apidiff.Module, error) {
	loaded, err := packages.Load(&packages.Config{Dir: tree, Mode: packages.NeedName | packages.NeedTypes}, "./pkg/...")
	if err != nil {
		return nil, err
	}
	if len(loaded) == 0 {
		return nil, fmt.Errorf("%s has no package under pkg/", tree)
	}
	module := &apidiff.Module{Path: "github.com/catalogpod/catalogpod"}
	for _, pkg := range loaded {
		if len(pkg.Errors) > 0 {
			return nil, pkg.Errors[0]
		}
		module.Packages = append(module.Packages, pkg.Types)
	}
	return module, nil
}
