# Downloads Debian packages of any suite and architecture without touching the system's apt state.
# shellcheck shell=sh

# Prints the keyring that the source at FILE:NUMBER names, if any. apt numbers the lines of a
# .list file and the paragraphs of a .sources file.
apt_keyring() {
	case ${1%:*} in
	*.sources)
		grep -v '^#' "${1%:*}" | awk -v RS= -v entry="${1##*:}" 'NR == entry' |
			sed -n 's|^Signed-By: *\(/[^ ]*\).*|\1|Ip'
		;;
	*) sed -n "${1##*:}s|^[^#]*signed-by=\([^] ]*\).*|\1|p" "${1%:*}" ;;
	esac
}

# apt_open FOLDER SUITE ARCH
# Keeps an apt state in FOLDER, for which nothing is installed, and fetches its index.
apt_open() {
	have apt-get || skip "apt-get is needed to download Debian's packages"
	apt_state=$1
	# shellcheck disable=SC2016 # apt expands these.
	apt_source=$(apt-get indextargets --format '$(REPO_URI) $(SOURCESENTRY)' \
		'Label: Debian' 'Identifier: Packages' | head -n 1)
	[ -n "$apt_source" ] || skip "apt knows no Debian mirror; run apt-get update"
	apt_key=$(apt_keyring "${apt_source#* }")

	mkdir -p "$apt_state/lists/partial" "$apt_state/archives/partial" "$apt_state/empty"
	: >"$apt_state/status"
	echo "deb ${apt_key:+[signed-by=$apt_key]} ${apt_source%% *} $2 main" >"$apt_state/sources.list"
	cat >"$apt_state/apt.conf" <<-END
		#clear APT::Update;
		#clear APT::Architectures;
		#clear APT::Default-Release;
		#clear DPkg;
		APT::Architecture "$3";
		APT::Architectures { "$3"; };
		APT::Install-Recommends "false";
		APT::Sandbox::User "$(id -un)";
		Acquire::Languages "none";
		Dir::Cache "$apt_state";
		Dir::Cache::pkgcache "pkgcache.bin";
		Dir::Etc::Preferences "$apt_state/status";
		Dir::Etc::PreferencesParts "$apt_state/empty";
		Dir::Etc::SourceList "$apt_state/sources.list";
		Dir::Etc::SourceParts "$apt_state/empty";
		Dir::Log "$apt_state";
		Dir::State "$apt_state";
		Dir::State::Lists "$apt_state/lists";
		Dir::State::status "$apt_state/status";
	END
	apt_get --error-on=any update
}

# Packages land in the state's archives folder, whether from `download` or from `install -d`.
apt_get() (
	cd "$apt_state/archives" || exit
	apt-get -c "$apt_state/apt.conf" -qq "$@" >"$apt_state/log" 2>&1 ||
		skip "cannot download Debian's packages: $(tail -n 3 "$apt_state/log")"
)

# Prints the direct dependencies of a package.
apt_depends() {
	apt-cache -c "$apt_state/apt.conf" depends "$1" | awk '$1 == "Depends:" { print $2 }'
}

# Unpacks all that was downloaded into a folder.
apt_unpack() {
	for apt_package in "$apt_state"/archives/*.deb; do
		dpkg-deb --fsys-tarfile "$apt_package" | tar -x --keep-directory-symlink -C "$1"
	done
}
