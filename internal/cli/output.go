package cli

import (
	"encoding/json"
	"errors"
	"io"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/catalogpod/catalogpod/internal/text"
)

// format is the value of -o. Empty is text for people.
type format string

const (
	formatJSON format = "json"
	formatYAML format = "yaml"
)

func addOutputFlag(cmd *cobra.Command, initial format) *format {
	cmd.Flags().VarP(&initial, "output", "o", "Print json or yaml")
	completeFlag(cmd, "output",
		cobra.FixedCompletions([]string{string(formatJSON), string(formatYAML)}, cobra.ShellCompDirectiveNoFileComp))
	return &initial
}

func (f *format) Type() string   { return "format" }
func (f *format) String() string { return string(*f) }

func (f *format) Set(text string) error {
	if *f = format(text); *f != formatJSON && *f != formatYAML {
		return errors.New("must be json or yaml")
	}
	return nil
}

// print writes the model, or calls forPeople.
func (f *format) print(out io.Writer, model any, forPeople func()) error {
	if *f == "" {
		forPeople()
		return nil
	}
	encoded, err := json.MarshalIndent(model, "", "  ")
	if err != nil {
		return err
	}
	encoded = text.EscapeJSON(encoded)
	if *f == formatJSON {
		encoded = append(encoded, '\n')
	} else if encoded, err = yaml.JSONToYAML(encoded); err != nil {
		return err
	} else if encoded, err = text.EscapeYAML(encoded); err != nil {
		return err
	}
	_, err = out.Write(encoded)
	return err
}
