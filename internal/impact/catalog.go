// Package impact works out what OLM would do with each Subscription under a catalog's content.
//
// It follows replaces, skips and skipRange as OLM's resolver does, and its tests compare the two.
// It looks only at a bundle's direct requirements, and runs no dependency solver.
package impact

import (
	"fmt"
	"maps"
	"slices"

	"github.com/operator-framework/operator-registry/pkg/api"

	"github.com/catalogpod/catalogpod/internal/text"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// The limits of one catalog.
const (
	maxEntries   = 1_000_000
	maxKeptBytes = 32 << 20
	// stringBytes and mapBytes estimate the memory that a string and a map take, not counting their text.
	stringBytes, mapBytes = 32, 256
)

// The errors for a catalog that is past the limits.
var (
	ErrTooManyEntries = fmt.Errorf("it lists more than %d channel entries", maxEntries)
	ErrTooLarge       = fmt.Errorf("its versions, APIs and subscribed packages take more than %d MiB", maxKeptBytes>>20)
)

// Catalog holds the parts of one content that decide the outcomes of a given set of subjects.
type Catalog struct {
	// subscribed has a key for each package of the subjects.
	subscribed map[string]*operatorPackage
	// versions and apis cover every package, not only the subscribed ones: a bundle that is listed later may require any of them.
	versions map[string]map[string]bool
	apis     map[gvk]bool

	entries, keptBytes int
}

type operatorPackage struct {
	defaultChannel string
	channels       map[string][]*entry
}

// entry is a bundle in one channel.
type entry struct {
	name, version, channel string
	replaces, skipRange    string
	skips                  []string
	deprecated             bool
	declarations           []declaration
}

// NewCatalog returns an empty catalog that keeps what these subjects need.
func NewCatalog(subjects []v1alpha1.Subject) *Catalog {
	c := &Catalog{subscribed: map[string]*operatorPackage{}, versions: map[string]map[string]bool{}, apis: map[gvk]bool{}}
	for _, subject := range subjects {
		c.subscribed[subject.Package] = &operatorPackage{channels: map[string][]*entry{}}
	}
	return c
}

// Add adds one bundle from the ListBundles stream. It returns an error once the catalog is past its limits.
func (c *Catalog) Add(bundle *api.Bundle) error {
	c.entries++
	c.addProvided(bundle)
	if subscribed := c.subscribed[bundle.GetPackageName()]; subscribed != nil {
		e := entryOf(bundle)
		subscribed.channels[e.channel] = append(subscribed.channels[e.channel], e)
		c.count(e.name, e.version, e.channel, e.replaces, e.skipRange)
		c.count(e.skips...)
		for _, declared := range e.declarations {
			c.count(declared.kind, declared.json)
		}
	}
	switch {
	case c.entries > maxEntries:
		return ErrTooManyEntries
	case c.keptBytes > maxKeptBytes:
		return ErrTooLarge
	default:
		return nil
	}
}

func (c *Catalog) addProvided(bundle *api.Bundle) {
	name, version := bundle.GetPackageName(), bundle.GetVersion()
	if c.versions[name] == nil {
		c.versions[name] = map[string]bool{}
		c.keptBytes += mapBytes + len(name)
	}
	if isDeprecated(bundle) { // OLM does not install it, so it provides nothing
		return
	}
	if !c.versions[name][version] {
		c.versions[name][version] = true
		c.count(version)
	}
	for _, provided := range bundle.GetProvidedApis() {
		if key := (gvk{provided.GetGroup(), provided.GetVersion(), provided.GetKind()}); !c.apis[key] {
			c.apis[key] = true
			c.count(key.Group, key.Version, key.Kind)
		}
	}
}

func (c *Catalog) count(kept ...string) {
	for _, s := range kept {
		c.keptBytes += stringBytes + len(s)
	}
}

func entryOf(bundle *api.Bundle) *entry {
	return &entry{
		name: bundle.GetCsvName(), version: bundle.GetVersion(), channel: bundle.GetChannelName(),
		replaces: bundle.GetReplaces(), skipRange: bundle.GetSkipRange(), skips: bundle.GetSkips(),
		deprecated: isDeprecated(bundle), declarations: declarationsOf(bundle),
	}
}

func isDeprecated(bundle *api.Bundle) bool {
	return slices.ContainsFunc(bundle.GetProperties(), func(p *api.Property) bool { return p.GetType() == "olm.deprecated" })
}

// IsEmpty says whether the content has no bundle at all.
func (c *Catalog) IsEmpty() bool { return c.entries == 0 }

// Packages lists the subscribed packages that the content has. The caller must call SetDefaultChannel for each.
func (c *Catalog) Packages() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.subscribed)), func(name string) bool { return c.versions[name] == nil })
}

// SetDefaultChannel stores the default channel that GetPackage gave for a package that Packages lists.
func (c *Catalog) SetDefaultChannel(packageName, channel string) error {
	c.subscribed[packageName].defaultChannel = channel
	if c.count(channel); c.keptBytes > maxKeptBytes {
		return ErrTooLarge
	}
	return nil
}

// channelsOf lists the channels that OLM looks at for a Subscription, in the order in which it prefers them.
func (c *Catalog) channelsOf(subscribed v1alpha1.Channel) []string {
	p := c.subscribed[subscribed.Package]
	if subscribed.Name != "" {
		if p.channels[subscribed.Name] == nil {
			return nil
		}
		return []string{subscribed.Name}
	}
	names := slices.Sorted(maps.Keys(p.channels))
	if i := slices.Index(names, p.defaultChannel); i > 0 {
		names = slices.Insert(slices.Delete(names, i, i+1), 0, p.defaultChannel)
	}
	return names
}

// shown cuts a name or a version from a catalog or a Subscription to one short printable line, for use in an outcome.
func shown(name string) string { return text.Line(name, 80) }

// sentence tidies an outcome's Why into one line. Without it, a blank name in the text would leave a double space.
func sentence(why string) string { return text.Line(why, text.MaxMessage) }
