"""Test certificates' keys, in the form that Kafka reads."""

from cryptography.hazmat.primitives import serialization
from trustme import LeafCert


def pkcs8(certificate: LeafCert, password: bytes | None = None) -> bytes:
    key = serialization.load_pem_private_key(certificate.private_key_pem.bytes(), None)
    encryption = serialization.BestAvailableEncryption(password) if password else None
    form = (serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8)
    return key.private_bytes(*form, encryption or serialization.NoEncryption())
