# shellcheck shell=bash
# aec-batch on several machines. The other machine is an sshd that the case starts on loopback,
# with keys of its own and a home in the case's folder.

# shellcheck source=testdata/calls.sh
. "$TESTDATA/calls.sh"

has_started_or_failed() {
	[ -s sshd.pid ] || ! kill -0 "$sshd_pid"
}

start_sshd() {
	local port
	mkdir remote
	ssh-keygen -q -t ed25519 -N '' -f host-key
	ssh-keygen -q -t ed25519 -N '' -f user-key
	cat > sshd.conf <<- END
		ListenAddress 127.0.0.1
		HostKey $PWD/host-key
		AuthorizedKeysFile $PWD/user-key.pub
		AuthenticationMethods publickey
		PidFile $PWD/sshd.pid
		StrictModes no
		ForceCommand cd $PWD/remote && HOME=\$PWD PATH=$(dirname "$(command -v aec)"):\$PATH && eval "\$SSH_ORIGINAL_COMMAND"
	END
	# As root, sshd needs this folder, which otherwise its service makes.
	((EUID)) || mkdir -p /run/sshd
	for port in $(shuf -i 20000-32000 -n 5); do
		/usr/sbin/sshd -D -f sshd.conf -p "$port" -E "$PWD/sshd.log" &
		sshd_pid=$!
		eventually has_started_or_failed
		[ ! -s sshd.pid ] || break
	done
	[ -s sshd.pid ]
	echo "[127.0.0.1]:$port $(< host-key.pub)" > known-hosts
	cat > ssh.conf <<- END
		HostName 127.0.0.1
		Port $port
		IdentityFile $PWD/user-key
		IdentitiesOnly yes
		IdentityAgent none
		UserKnownHostsFile $PWD/known-hosts
		StrictHostKeyChecking yes
		BatchMode yes
	END
	export HOME=$PWD PARALLEL_SSH="ssh -F $PWD/ssh.conf"
}

case_another_machine_gives_the_same_results_and_keeps_nothing() {
	start_sshd
	make_call "calls/$AWKWARD_NAME "
	make_call calls/broken-
	truncate -s 1000 calls/broken-mic.wav
	fails 1 '1 of 2' aec-batch calls -o clean
	mv clean here
	fails 1 '1 of 2' aec-batch calls -o clean -S other
	diff -r here clean
	grep -q 'Accepted publickey' sshd.log
	[ -z "$(find remote -path '*/tmp/*' -type f)" ]
}

case_this_machine_and_another_share_the_work() {
	start_sshd
	for call in 1 2 3 4; do
		make_call calls/$call-
	done
	printf '%s\n' 1/: 1/other > machines
	aec-batch calls -o clean --sshloginfile machines 2> message
	[ "$(column 1)" = 'ok ok ok ok' ]
	holds "$(grep -c 'Accepted publickey' sshd.log) > 0"
	[ ! -s message ]
}

case_a_machine_that_refuses_the_login_loses_no_call() {
	start_sshd
	: > user-key.pub
	make_call calls/1-
	make_call calls/2-
	fails 1 '2 of 2' aec-batch calls -o clean -S 1/other
	aec-batch calls -o clean -S 1/other,1/:
	[ "$(column 1)" = 'ok ok' ]
}
