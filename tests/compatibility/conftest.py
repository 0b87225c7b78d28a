import pytest


@pytest.fixture
def perl_host(build):
    if not (build / "hosts/perl/Devel/Opscope.so").exists():
        pytest.skip("the Perl host is not built")
