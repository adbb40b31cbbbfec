from typing import Any

from allauth.mfa.models import Authenticator
from django.core.management import CommandError
from django.db import transaction
from django_scopes import scopes_disabled

from console.management import base
from orgs.keys import CannotDecrypt, decrypt, encrypt
from orgs.models import StoredKey


def sealed_fields(factor: Authenticator) -> set[str]:
    return {"secret", "seed"} & set(factor.data)


class Command(base.Command):
    help = "Encrypts every stored key and second factor again under SECRET_KEY. Then OLD_SECRET_KEY can go."

    def handle(self, **options: Any) -> None:
        try:
            with transaction.atomic(), scopes_disabled():
                keys = list(StoredKey.objects.select_for_update())
                for key in keys:
                    key.sealed = encrypt(decrypt(key.sealed))
                    key.save()
                factors = list(Authenticator.objects.select_for_update())
                for factor in factors:
                    factor.data |= {
                        name: encrypt(decrypt(factor.data[name])) for name in sealed_fields(factor)
                    }
                    factor.save()
        except CannotDecrypt:
            raise CommandError(
                "Nothing was changed: something is under another key. Put that key in OLD_SECRET_KEY."
            ) from None
        self.stdout.write(f"Encrypted again: {len(keys)} stored keys and {len(factors)} second factors.")
