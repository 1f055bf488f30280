# Installation, the source tarball and the Debian package.

BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/antiphon
COMPLETIONDIR ?= $(DATADIR)/bash-completion/completions

COMMANDS = $(notdir $(PROGRAMS))
PAGES = $(notdir $(wildcard man/*.[17]))
EXAMPLE_CALL = $(wildcard testdata/call-far.flac testdata/call-mic.flac)
RELEASE = antiphon-$(VERSION)
TARBALL = $(BUILD)/$(RELEASE).tar.gz
DISTRIBUTED = Makefile README COPYING cmd lib man testdata scripts \
	.ci .clang-format .clang-tidy .flake8 .gitignore

.PHONY: install uninstall dist distcheck deb

install: all
	install -D -m 755 -t '$(DESTDIR)$(BINDIR)' $(PROGRAMS)
	install -D -m 644 -t '$(DESTDIR)$(MANDIR)/man1' man/*.1
	install -D -m 644 -t '$(DESTDIR)$(MANDIR)/man7' man/*.7
	install -D -m 644 -t '$(DESTDIR)$(DOCDIR)' README
	install -D -m 644 scripts/regression.mk '$(DESTDIR)$(DOCDIR)/examples/Makefile'
	install -m 644 $(EXAMPLE_CALL) '$(DESTDIR)$(DOCDIR)/examples'
	for command in $(COMMANDS); do \
		install -D -m 644 scripts/completion.bash '$(DESTDIR)$(COMPLETIONDIR)'/$$command || exit; \
	done

uninstall:
	rm -f $(foreach command,$(COMMANDS),'$(DESTDIR)$(BINDIR)/$(command)' \
		'$(DESTDIR)$(COMPLETIONDIR)/$(command)')
	rm -f $(foreach page,$(PAGES),'$(DESTDIR)$(MANDIR)/man$(subst .,,$(suffix $(page)))/$(page)')
	rm -f $(foreach file,README $(addprefix examples/,Makefile $(notdir $(EXAMPLE_CALL))), \
		'$(DESTDIR)$(DOCDIR)/$(file)')
	for folder in '$(DESTDIR)$(DOCDIR)/examples' '$(DESTDIR)$(DOCDIR)'; do \
		[ ! -d "$$folder" ] || rmdir --ignore-fail-on-non-empty "$$folder"; \
	done

dist: $(TARBALL)

$(TARBALL): FORCE | $(DEPS)
	@mkdir -p $(@D)
	tar -c -f $@ -I 'gzip -n' --sort=name --owner=0 --group=0 --numeric-owner --mode=u+w,go=rX \
		--exclude=__pycache__ --exclude-backups --transform='s,^,$(RELEASE)/,S' $(DISTRIBUTED)

distcheck: $(TARBALL)
	+scripts/distcheck $<

deb: $(TARBALL)
	+scripts/build-deb $< $(BUILD)
