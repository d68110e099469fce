package render

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/catalogpod/catalogpod/pkg/resolve"
)

// The containers' names are OLM's.
const (
	// ServerContainer runs the catalog's image, unless the pod has an ExtractContainer.
	ServerContainer = "registry-server"
	// ExtractContainer is the init container that runs the catalog's image under extractContent.
	ExtractContainer = "extract-content"
)

func server(settings *resolve.Pod, options Options) corev1.Container {
	c := container(ServerContainer, settings.Image, settings)
	c.SecurityContext.ReadOnlyRootFilesystem = new(false)
	c.Ports = []corev1.ContainerPort{{Name: "grpc", ContainerPort: Port}}

	c.ReadinessProbe, c.LivenessProbe, c.StartupProbe = probe(), probe(), probe()
	c.StartupProbe.PeriodSeconds = 1
	c.StartupProbe.FailureThreshold = int32(settings.StartupTimeout / time.Second) //nolint:gosec // at most a day

	// opm closes its port on SIGTERM, before kube-proxy has stopped sending it calls.
	if seconds := int64(options.DrainDelay / time.Second); seconds > 0 {
		c.Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: seconds}}}
	}

	if settings.Resources == nil {
		c.Resources.Requests = corev1.ResourceList{
			corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("50Mi"),
		}
	}
	if target := settings.MemoryTarget; target != nil {
		if c.Resources.Requests == nil {
			c.Resources.Requests = corev1.ResourceList{}
		}
		c.Resources.Requests[corev1.ResourceMemory] = *target
		// Plain bytes: Go knows no decimal suffixes, and refuses to start on one.
		c.Env = []corev1.EnvVar{{Name: "GOMEMLIMIT", Value: strconv.FormatInt(target.Value(), 10)}}
	}
	return c
}

func container(name, image string, settings *resolve.Pod) corev1.Container {
	c := corev1.Container{
		Name:                     name,
		Image:                    image,
		ImagePullPolicy:          pullPolicy(image, settings),
		SecurityContext:          &corev1.SecurityContext{ReadOnlyRootFilesystem: new(true)},
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	}
	if settings.Resources != nil { // a quota demands its resource of every container
		c.Resources = *settings.Resources.DeepCopy()
	}
	return c
}

func pullPolicy(image string, settings *resolve.Pod) corev1.PullPolicy {
	if strings.Contains(image, "@") {
		return cmp.Or(settings.ImagePullPolicy, corev1.PullIfNotPresent)
	}
	return cmp.Or(settings.ImagePullPolicy, corev1.PullAlways)
}

func probe() *corev1.Probe {
	return &corev1.Probe{ProbeHandler: corev1.ProbeHandler{GRPC: &corev1.GRPCAction{Port: Port}}, TimeoutSeconds: 5}
}

func serveConfigMap(spec *corev1.PodSpec, namespace string, settings *resolve.Pod, options Options) {
	c := &spec.Containers[0]
	c.Name = "configmap-registry-server"
	c.Image, c.ImagePullPolicy = options.ConfigMapServerImage, pullPolicy(options.ConfigMapServerImage, settings)
	c.Command = []string{"configmap-server", "-c", settings.ConfigMap, "-n", namespace}
}

// serveExtractedContent has three steps: put a copying program in a volume, run
// it in the catalog's image to copy the content out, and serve that with our opm.
func serveExtractedContent(spec *corev1.PodSpec, settings *resolve.Pod, options Options) {
	const copier, catalog, cache = "/utilities/copy-content", "/extracted-catalog/catalog", "/extracted-catalog/cache"
	scratch := func(name, path string) corev1.VolumeMount {
		emptyDir := corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: name, VolumeSource: emptyDir})
		return corev1.VolumeMount{Name: name, MountPath: path}
	}
	utilities, content := scratch("utilities", "/utilities"), scratch("catalog-content", "/extracted-catalog")

	install := container("extract-utilities", options.UtilImage, settings)
	install.ImagePullPolicy = settings.ImagePullPolicy // OLM leaves this one's default to Kubernetes
	install.Command, install.Args = []string{"cp"}, []string{"/bin/copy-content", copier}
	install.VolumeMounts = []corev1.VolumeMount{utilities}

	extract := container(ExtractContainer, settings.Image, settings)
	extract.Command = []string{copier}
	extract.Args = []string{"--catalog.from=" + settings.ExtractContent.CatalogDir, "--catalog.to=" + catalog}
	extract.VolumeMounts = []corev1.VolumeMount{utilities, content}

	serve := &spec.Containers[0]
	serve.Image, serve.ImagePullPolicy = options.OPMImage, pullPolicy(options.OPMImage, settings)
	serve.Command, serve.Args = []string{"/bin/opm"}, []string{"serve", catalog}
	serve.SecurityContext.ReadOnlyRootFilesystem = new(true)

	if dir := settings.ExtractContent.CacheDir; dir != "" {
		extract.Args = append(extract.Args, "--cache.from="+dir, "--cache.to="+cache)
		serve.Args = append(serve.Args, "--cache-dir="+cache)
	} else {
		serve.VolumeMounts = append(serve.VolumeMounts, scratch("tmpdir", "/tmp/")) // where opm builds a cache
	}
	serve.VolumeMounts = append(serve.VolumeMounts, content)
	spec.InitContainers = []corev1.Container{install, extract}
}

// restrict makes the pod pass the restricted Pod Security level.
func restrict(spec *corev1.PodSpec, userID int64) {
	spec.SecurityContext = &corev1.PodSecurityContext{
		RunAsNonRoot:   new(true),
		SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
	if userID > 0 {
		spec.SecurityContext.RunAsUser = &userID
	}
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for _, c := range containers {
			c.SecurityContext.AllowPrivilegeEscalation = new(false)
			c.SecurityContext.Capabilities = &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}}
		}
	}
}
