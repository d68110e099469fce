package v1alpha1

import (
	"encoding/json"
	"errors"
	"regexp"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Quantity is a Kubernetes quantity, kept as text until Parse, so that a bad
// one is a mistake in one field and not an object that cannot be decoded.
// +kubebuilder:validation:XIntOrString
// +kubebuilder:validation:Type=""
// +kubebuilder:validation:Pattern=`^[0-9]{1,19}(\.[0-9]{1,9})?([KMGTPE]i|[numkMGTPE]|[eE][0-9]{1,2})?$`
type Quantity string

// The exponent is bounded because arithmetic on a quantity takes time in proportion to it.
var boundedQuantity = regexp.MustCompile(`^[+-]?[0-9.]{1,30}([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$`)

// Parse returns the quantity, which lies between 0 and 1Ei.
func (q Quantity) Parse() (resource.Quantity, error) {
	malformed := errors.New("must be a quantity such as 512Mi, 1G or 100m, with at most 30 digits and a two-digit exponent")
	if !boundedQuantity.MatchString(string(q)) {
		return resource.Quantity{}, malformed
	}
	parsed, err := resource.ParseQuantity(string(q))
	if err != nil {
		return resource.Quantity{}, malformed
	}
	// Comparing changes a quantity's representation, so compare a copy.
	if probe := parsed.DeepCopy(); probe.Sign() < 0 || probe.CmpInt64(1<<60) > 0 {
		return resource.Quantity{}, errors.New("must be between 0 and 1Ei")
	}
	return parsed, nil
}

// UnmarshalJSON accepts numbers as well as strings.
func (q *Quantity) UnmarshalJSON(data []byte) error {
	*q = Quantity(textOf(data))
	return nil
}

// Duration is a Go duration such as 90s, kept as text until Parse.
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1s') && duration(self) <= duration('24h')",message="must be a duration between 1s and 24h"
type Duration string

// Parse returns the duration, which lies between a second and a day.
func (d Duration) Parse() (time.Duration, error) {
	parsed, err := time.ParseDuration(string(d))
	if err != nil || parsed < time.Second || parsed > 24*time.Hour {
		return 0, errors.New("must be a duration between 1s and 24h, such as 90s or 10m")
	}
	return parsed, nil
}

// UnmarshalJSON accepts any value, so that Parse can say what a duration looks like.
func (d *Duration) UnmarshalJSON(data []byte) error {
	*d = Duration(textOf(data))
	return nil
}

// Delay is a Duration that may be zero.
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('0s') && duration(self) <= duration('24h')",message="must be a duration between 0s and 24h"
type Delay string

// Parse returns the delay, which is at most a day.
func (d Delay) Parse() (time.Duration, error) {
	parsed, err := time.ParseDuration(string(d))
	if err != nil || parsed < 0 || parsed > 24*time.Hour {
		return 0, errors.New("must be a duration between 0s and 24h, such as 30s or 2m")
	}
	return parsed, nil
}

// UnmarshalJSON accepts any value, so that Parse can say what a duration looks like.
func (d *Delay) UnmarshalJSON(data []byte) error {
	*d = Delay(textOf(data))
	return nil
}

// textOf returns a JSON string's content, nothing for null, and any other value as written.
func textOf(data []byte) string {
	var text string
	if json.Unmarshal(data, &text) != nil {
		return string(data)
	}
	return text
}
