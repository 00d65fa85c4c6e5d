# What secure-defaults fills in. It overrides nothing, and leaves out what a container contradicts.
package defaults

import data.admission.containers
import data.admission.pod

patch := array.concat(pod_patch, container_patch)

pod_patch := [{"op": "add", "path": "/spec/securityContext", "value": filled} |
	stated := object.get(pod.spec, "securityContext", {})
	filled := object.union(for_pod, stated)
	filled != stated
]

container_patch := [{"op": "add", "path": sprintf("/spec/%s/%d/securityContext", [list, at]), "value": filled} |
	some list in ["initContainers", "containers"]
	some at, container in pod.spec[list]
	stated := object.get(container, "securityContext", {})
	filled := object.union(for_container(stated), stated)
	filled != stated
]

for_pod["seccompProfile"] := {"type": "RuntimeDefault"} if is_lacking("seccompProfile")

for_pod["runAsNonRoot"] := true if {
	is_lacking("runAsNonRoot")
	not asks_for_root
}

is_lacking(key) if {
	some container in containers
	object.get(container, ["securityContext", key], null) == null
}

asks_for_root if data.pod_security.contexts[_].runAsUser == 0

for_container(stated) := {} if {
	stated.privileged
} else := {"capabilities": {"drop": ["ALL"]}} if {
	stated.capabilities.add[_] in {"SYS_ADMIN", "CAP_SYS_ADMIN"}
} else := {"capabilities": {"drop": ["ALL"]}, "allowPrivilegeEscalation": false}
