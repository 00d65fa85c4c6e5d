# The Pod Security Standards of v1.34, for Linux Pods.
package pod_security

import data.admission.containers
import data.admission.pod

contexts contains pod.spec.securityContext

contexts contains container.securityContext if some container in containers

baseline contains sprintf("%s is set", [key]) if {
	some key in ["hostNetwork", "hostPID", "hostIPC"]
	pod.spec[key]
}

baseline contains "a host process" if contexts[_].windowsOptions.hostProcess

baseline contains "a privileged container" if contexts[_].privileged

baseline contains "a host port" if containers[_].ports[_].hostPort != 0

baseline contains "a probe or hook names a host" if {
	some container in containers
	some probe in ["livenessProbe", "readinessProbe", "startupProbe"]
	container[probe][_].host
}

baseline contains "a probe or hook names a host" if containers[_].lifecycle[_][_].host

baseline contains sprintf("volume %s is a hostPath", [volume.name]) if {
	some volume in pod.spec.volumes
	volume.hostPath
	not is_exempt
}

is_exempt if {
	some exemption in data.starter["pod-security"].exemptions
	input.request.namespace in exemption.namespaces
	every container in containers {
		data.admission.is_under(container.image, exemption.images)
	}
}

baseline contains sprintf("the capability %s", [name]) if {
	name := contexts[_].capabilities.add[_]
	not name in {
		"AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD",
		"NET_BIND_SERVICE", "SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT",
	}
}

baseline contains sprintf("%s is %s", [profile, type]) if {
	some profile in ["appArmorProfile", "seccompProfile"]
	type := contexts[_][profile].type
	not type in {"RuntimeDefault", "Localhost"}
}

baseline contains sprintf("%s is %s", [key, value]) if {
	some key, value in pod.metadata.annotations
	startswith(key, "container.apparmor.security.beta.kubernetes.io/")
	not regex.match(`^(runtime/default$|localhost/|$)`, value)
}

baseline contains sprintf("the SELinux type %s", [type]) if {
	type := contexts[_].seLinuxOptions.type
	not type in {"container_t", "container_init_t", "container_kvm_t", "container_engine_t"}
}

baseline contains sprintf("an SELinux %s", [key]) if {
	options := contexts[_].seLinuxOptions
	some key in ["user", "role"]
	options[key]
}

baseline contains "an unmasked /proc" if contexts[_].procMount != "Default"

baseline contains sprintf("the sysctl %s", [name]) if {
	name := pod.spec.securityContext.sysctls[_].name
	not name in {
		"kernel.shm_rmid_forced", "net.ipv4.ip_local_port_range", "net.ipv4.ip_local_reserved_ports",
		"net.ipv4.ip_unprivileged_port_start", "net.ipv4.ping_group_range", "net.ipv4.tcp_fin_timeout",
		"net.ipv4.tcp_keepalive_intvl", "net.ipv4.tcp_keepalive_probes", "net.ipv4.tcp_keepalive_time",
		"net.ipv4.tcp_rmem", "net.ipv4.tcp_syncookies", "net.ipv4.tcp_wmem",
	}
}

restricted contains sprintf("volume %s is of the type %s", [volume.name, type]) if {
	some volume in pod.spec.volumes
	some type, _ in volume
	not type in {
		"name", "configMap", "csi", "downwardAPI", "emptyDir", "ephemeral", "image",
		"persistentVolumeClaim", "projected", "secret",
	}
}

restricted contains sprintf("%s may escalate", [container.name]) if {
	some container in containers
	not container.securityContext.allowPrivilegeEscalation == false
}

restricted contains sprintf("%s keeps capabilities", [container.name]) if {
	some container in containers
	not "ALL" in object.get(container, ["securityContext", "capabilities", "drop"], [])
}

restricted contains sprintf("the capability %s", [name]) if {
	name := contexts[_].capabilities.add[_]
	name != "NET_BIND_SERVICE"
}

restricted contains sprintf("%s has no %s", [container.name, key]) if {
	some key in ["runAsNonRoot", "seccompProfile"]
	not pod.spec.securityContext[key]
	some container in containers
	not container.securityContext[key]
}

restricted contains "runAsNonRoot is false" if contexts[_].runAsNonRoot == false

restricted contains "runAsUser is 0" if contexts[_].runAsUser == 0
