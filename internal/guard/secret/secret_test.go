package secret

import (
	"fmt"
	"strings"
	"testing"
)

func TestIsFile(t *testing.T) {
	for want, names := range map[bool]string{
		true: `.env sub/.ENV .env.production .env.local.bak prod.env .envrc id_rsa /h/.ssh/work /h/.ssh/id_ed25519 server.key
			example.com.key privkey.pem a.p12 gha-creds-1f.json .netrc .npmrc /h/.aws/credentials /h/.kube/config .git-credentials
			prod.tfstate secrets.prod.yaml app-firebase-adminsdk-1.json gcp-credentials.json me_accessKeys.csv deploy_key deploy_rsa #.env#
			secrets/db_password.txt prod.kubeconfig .Renviron a/templates/.env`,
		false: `.env.example .env.local.sample example.env .env.d.ts env.go go.env .environment id_rsa.pub id_rsa.go /h/.ssh/config
			/h/.ssh/known_hosts cert.pem ca-bundle.pem public.key credentials.go credentials config.json secrets.example.json key.go
			chart/templates/secrets.yaml a/locales/en/credentials.json secrets/README.txt test_rsa`,
	} {
		for name := range strings.FieldsSeq(names) {
			if IsFile(name) != want {
				t.Errorf("IsFile(%q) is %v", name, !want)
			}
		}
	}
}

const keyLine = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7made0up0line"

func TestFilesComeBackMasked(t *testing.T) {
	// Angle quotes are around what must go.
	for name, marked := range map[string]string{
		".env": "NODE_ENV=production\nPORT=3000\nexport API_TOKEN=«made-up-secret-0001» # ours\r\nDB_PASSWORD=«sunshine»\n" +
			"SECRET_KEY='«two words, 1 comma»'\nURL=postgres://app:«s3cr3t-pass»@db/app\nAUTH_URL=https://example.com/login\n" +
			"HOOK=https://example.com/T0/«a1b2c3d4e5f6a7b8c9d0e1f2»\nKEY_FILE=certs/dev.key\nUSE_TOKEN=true\nAPI_KEY=your-key-here\n" +
			"CONN=Server=db;Password=«pa55word!»;Pool=5\nMAX_TOKENS=4096\nVAULT_SECRET_ID=«0000-1111-2222»\nAPP_ID=a1b2c3d4e5f6a7b8c9d0ffff\n",
		"gha-creds-1.json": `{"type":"service_account","a":{"client_secret":"«abc\/123456»"},"private_key":"-----BEGIN PRIVATE KEY-----\n«` +
			keyLine + `»\n«AbC=»\n-----END PRIVATE KEY-----\n"}`,
		"id_rsa": "-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\n«" + keyLine + "»\n-----END RSA PRIVATE KEY-----\n",
		"a.env":  "SENTRY_DSN=https://«k3Jd8sPq2LmZx7Vb4NtR»@example.com/1\nHOOK=https://example.com/«kQzXwRtYpLmNbVcD7aSdFgHj»\n",
		"/a/.git/config": "url = https://«ghp_madeup00000000000001»@example.com/r\nextraheader = AUTHORIZATION: basic «eDptYWRldXAwMDAx»\n" +
			"merge = refs/heads/a1b2c3d4e5f6a7b8c9d0\nsigningkey = 0A1B2C3D4E5F6A7B\n",
		"secrets.yaml":      "password: >\n  «k3Jd8sPq2LmZx7Vb4NtR»\nkeys:\n  - «zq8Xk2Lm9Pv4Rt7Yw1Nb»\n  - an-ordinary-name-of-a-thing\n",
		"credentials.csv":   "User,Secret access key\nme,«wJal7XUtnFEMI/K7MDENG/bPxRf1CY»\n",
		"settings.xml":      "<settings xmlns=\"http://maven.apache.org/SETTINGS/1.0.0\">\n<username>me</username><password>«made-up-0001»</password>\n<password>${env.PW}</password>\n",
		"gradle.properties": "org.gradle.jvmargs=-Xmx2g\nsigning.password=«made-up-0001»\n",
		".netrc":            "machine example.com login me password «hunter2»\n",
		".pgpass":           "db:5432:app:me:«tr0ub4dor&3»\n",
		".npmrc":            "save-exact=true\n//example.com/:_authToken=«npm_madeup00001»\n",
		".vault-token":      "«hvs.madeup000001»\n",
	} {
		text := strings.NewReplacer("«", "", "»", "").Replace(marked)
		var want strings.Builder
		for part := range strings.SplitSeq(marked, "»") {
			before, _, masked := strings.Cut(part, "«")
			if want.WriteString(before); masked {
				want.WriteString(Mark)
			}
		}
		var m Masker
		m.AddFile(name, text)
		if got := m.Mask(text); got != want.String() {
			t.Errorf("%s:\n%s\nwant:\n%s", name, got, &want)
		}
	}
}

func TestOrdinaryTextStays(t *testing.T) {
	var m Masker
	m.AddFile(".env", "DB_PASSWORD=postgres\nSECRET=development_secret_key\nJWT_TOKEN=eyJhbGciOiJIUzI1NiJ9.eyJhIjoxfQ.c2ln0001\n")
	m.Add("none")
	const text = "postgres in development\nnone secret_key DB_PASSWORD=postgresql eyJhbGciOiJIUzI1NiJ9.eyJiIjoyfQ.b3RoZXI"
	if got := m.Mask(text); got != text {
		t.Error(got)
	}
}

func TestSettingsThatAreNoSecretsStay(t *testing.T) {
	const text = "POSTGRES_PASSWORD=postgres\nURL=postgres://postgres:postgres@db/app\nCACHE_KEY=user_profile_cache\nCOOKIE_DOMAIN=staging.example.com\n" +
		"ACCESS_TOKEN_EXPIRE_MINUTES=11520\nPASSWORD_HASHER=auth.hashers.Argon2\nSECRET_KEY=change-this-1234\nCONTRACT_ADDRESS=0x5FbDB2315678afecb367f032d9\n"
	var m Masker
	m.AddFile(".env", text)
	if got := m.Mask(text); got != text {
		t.Error(got)
	}
}

func TestPrivateKeysAreMaskedAmongOtherText(t *testing.T) {
	for _, form := range []string{"     1\t%s\n", "dir/deploy:1:%s\n", "\t\"%s\\n\" +\n", "-%s\n"} {
		text := fmt.Sprintf(strings.Repeat(form, 4), "-----BEGIN OPENSSH PRIVATE KEY-----", keyLine, keyLine, "-----END OPENSSH PRIVATE KEY-----")
		if got := new(Masker).Mask(text + keyLine); got != strings.ReplaceAll(text, keyLine, Mark)+keyLine {
			t.Error(got)
		}
	}
}

func TestPatchesOfSecretFilesAreMasked(t *testing.T) {
	const text = "diff --git a/.env b/.env\n--- a/.env\n+++ /dev/null\n@@ -1 +0,0 @@\n-API_TOKEN=made-up-0001\n\ncommit a1b2c3d4e5f6a7b8c9d0a1b2\n" +
		"diff --git a/a.py b/a.py\n@@ -1 +1 @@\n+token = read_token(0)\n"
	if got := NewWatcher(nil, "", nil).Mask(text); got != strings.Replace(text, "made-up-0001", Mark, 1) {
		t.Error(got)
	}
}

func TestManyKeysCrowdOutNoOtherSecret(t *testing.T) {
	var m Masker
	for i := range maxKnown / 2000 {
		m.AddFile("a.key", fmt.Sprint("-----BEGIN PRIVATE KEY-----\n", i, strings.Repeat(keyLine, 32)))
	}
	m.AddFile(".env", "A_KEY=made-up-0001")
	m.Add("made-up-0002")
	if got := m.Mask("made-up-0001 made-up-0002"); got != Mark+" "+Mark {
		t.Error(got)
	}
}

func TestNoCutLeavesMostOfASecret(t *testing.T) {
	const key = "AIzaMadeUp0123456789abcdefGHIJKLmnopq-_"
	var m Masker
	m.Add(key)
	for cut := range len(key) {
		for _, left := range []string{key[:cut], key[cut:]} {
			if got := m.Mask("[…]" + left + "\n[cut]"); len(left) >= 16 && got != "[…]"+Mark+"\n[cut]" {
				t.Errorf("cut at %d: %q", cut, got)
			}
		}
	}
}

func FuzzAddFile(f *testing.F) {
	f.Add("A_KEY=\"abc12345\"\nB=x://u:p4ssw0rd@h\n-----BEGIN PRIVATE KEY-----\n" + keyLine)
	f.Fuzz(func(t *testing.T, text string) {
		var m Masker
		m.Add("0wn-k3y-0001")
		m.AddFile(".netrc", text)
		if got := m.Mask(text + "0wn-k3y-0001"); strings.Contains(got, "0wn-k3y-0001") {
			t.Error(got)
		}
	})
}
